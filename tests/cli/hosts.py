"""Two hosts on this machine: network namespaces joined by a veth pair, and to nothing else."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from driver import PATIENCE_SECONDS, Triga

ADDRESSES = {"near": "192.0.2.1", "far": "192.0.2.2"}


def wait_until(condition, what, seconds=PATIENCE_SECONDS):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"still waiting until {what}"
        time.sleep(0.01)


def require(*command):
    """Skips the test unless the command works here."""
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    trial = subprocess.run(command, capture_output=True, text=True, check=False)
    if trial.returncode != 0:
        pytest.skip(f"{' '.join(command)}: {trial.stderr.strip()}")


class Hosts(Triga):
    """Runs mpirun on `near`. On each host, the folder `local` is `self.disks[host]`."""

    def __init__(self, triga, folder, cleanup):
        super().__init__(triga.program, folder)
        require("ip", "-V")
        require("unshare", "-num", "ip", "link", "add", "name", "one", "type", "veth", "peer", "name", "two")
        # Open MPI names sockets after this, and their paths must be short.
        self.environment = triga.environment | {"TMPDIR": "/tmp"}
        self.disks = {host: folder / f"disk-{host}" for host in ADDRESSES}
        (folder / "local").mkdir()
        self.keepers = {host: self.boot(host, cleanup) for host in ADDRESSES}
        self.shell("near", f"ip link add name wire type veth peer name wire netns {self.keepers['far']}")
        for host, address in ADDRESSES.items():
            self.shell(host, f"ip address add {address}/24 dev wire; ip link set lo up; ip link set wire up")
        self.agent = folder / "remote-shell"
        self.agent.write_text(f'#!/bin/sh\nshift\nexec {" ".join(self.enter("far"))} sh -c "$*"\n')
        self.agent.chmod(0o755)

    def boot(self, host, cleanup):
        """The namespaces have no names, so they go with their keeper, which ends when its input closes."""
        self.disks[host].mkdir()
        script = f'hostname {host} && mount --bind "$0" local && echo up && exec cat'
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        command = ["unshare", "-num", "sh", "-c", script, self.disks[host]]
        keeper = cleanup.enter_context(subprocess.Popen(command, cwd=self.folder, **pipes))
        assert keeper.stdout.readline() == b"up\n"
        cleanup.callback(self.kill, host)
        return keeper.pid

    def enter(self, host):
        return ["nsenter", f"--target={self.keepers[host]}", "--net", "--uts", "--mount", "--wd"]

    def shell(self, host, script):
        return subprocess.check_output([*self.enter(host), "sh", "-ec", script], text=True)

    def processes(self, host):
        """The name of each process there but the keeper, by its id."""
        keeper, found = self.keepers[host], {}
        own = Path(f"/proc/{keeper}/ns/net").readlink()
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (entry / "ns/net").readlink() == own and int(entry.name) != keeper:
                    found[int(entry.name)] = (entry / "comm").read_text().strip()
        return found

    def ranks(self):
        everything = self.processes("near") | self.processes("far")
        return [pid for pid, name in everything.items() if name == self.program.name]

    def kill(self, host):
        for pid in self.processes(host):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def bytes_sent(self):
        lines = Path(f"/proc/{self.keepers['far']}/net/dev").read_text().splitlines()
        return next(int(line.split()[9]) for line in lines if "wire:" in line)

    def start(self, *arguments, ranks=2, under=(), **streams):
        """`far` has two of the ranks if there are over two."""
        far = min(2, ranks - 1)
        launcher = [
            *self.enter("near"),
            *("mpirun", "--host", f"near:{ranks - far},{ADDRESSES['far']}:{far}", "--bind-to", "none"),
            *("--mca", "plm_rsh_agent", self.agent, "--mca", "btl", "tcp,vader,self", "--mca", "pml", "ob1"),
            *("-x", "TRIGA_HOME"),
        ]
        return super().start(*arguments, "--cpus", 1, under=(*launcher, *under), **streams)
