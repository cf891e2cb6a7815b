"""A one-node Slurm with its own munge, on loopback, that keeps everything in one folder."""

import contextlib
import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from driver import IS_MPICH

PATH = os.environ["PATH"] + ":/usr/sbin"
MISSING = [
    name for name in ("munged", "slurmctld", "slurmd", "sbatch", "srun") if not shutil.which(name, path=PATH)
]
NODE = "node1"
# How the tasks of srun find one another: PMIx for Open MPI, and PMI-2 for MPICH.
PROTOCOL, FOREIGN_PROTOCOL = ("pmi2", "pmix") if IS_MPICH else ("pmix", "pmi2")


def wait_until(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {what()}"
        time.sleep(0.1)


def two_free_ports():
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]


def configuration(folder):
    controller_port, node_port = two_free_ports()
    return f"""
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={getpass.getuser()}
SlurmdUser={getpass.getuser()}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName={NODE} NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=4096
PartitionName=work Nodes={NODE} Default=YES State=UP
"""


class Slurm:
    def __init__(self, folder, environment):
        self.folder = folder
        outside_any_job = {
            key: value for key, value in environment.items() if not key.startswith(("SLURM", "SBATCH"))
        }
        self.environment = outside_any_job | {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": PATH}

    def ask(self, *command):
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, check=True
        ).stdout

    def offers(self, protocol):
        """Whether `srun --mpi` takes it."""
        return protocol in self.ask("srun", "--mpi=list").split()

    def log(self):
        return (self.folder / "log").read_text()

    def wait_for_jobs(self):
        wait_until(lambda: not self.ask("squeue", "--noheader"), lambda: self.ask("squeue") + self.log())

    @contextlib.contextmanager
    def daemon(self, *command):
        with (
            (self.folder / "log").open("a") as log,
            subprocess.Popen(
                command, env=self.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            ) as process,
        ):
            try:
                yield
            finally:
                process.terminate()


@contextlib.contextmanager
def running(environment):
    # Sockets need a short path, which pytest's folders do not have.
    with tempfile.TemporaryDirectory(prefix="slurm-") as name, contextlib.ExitStack() as daemons:
        folder = Path(name)
        (folder / "spool").mkdir()
        (folder / "slurm.conf").write_text(configuration(folder))
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        slurm = Slurm(folder, environment)
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        daemons.enter_context(
            slurm.daemon("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        )
        wait_until((folder / "munge.socket").exists, slurm.log)
        daemons.enter_context(slurm.daemon("slurmctld", "-D", "-i"))
        daemons.enter_context(slurm.daemon("slurmd", "-D", "-N", NODE))
        wait_until(lambda: slurm.ask("sinfo", "--noheader", "--format=%t").strip() == "idle", slurm.log)
        yield slurm
