"""Runs the program as a user does."""

import copy
import csv
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("TRIGA_DATA_DIR", ROOT.parent / "shared/data"))

# Only there to turn a hang into a failure.
PATIENCE_SECONDS = 180
# A third of a short run goes to looking for PCI devices and fast networks. Installed copies still look.
QUICK_START = {"HWLOC_PLUGINS_PATH": "/nonexistent", "HWLOC_COMPONENTS": "-linuxio", "OMPI_MCA_pml": "ob1"}
# tools/test-launchers puts another MPI first on the PATH.
LAUNCHER = Path(shutil.which("mpirun") or "mpirun").resolve()
IS_MPICH = "hydra" in LAUNCHER.name
IS_OPEN_MPI_5 = LAUNCHER.with_name("prterun").exists()
MPIRUN = ("mpirun",) if IS_MPICH else ("mpirun", "--oversubscribe")
RANK = "PMI_RANK" if IS_MPICH else "OMPI_COMM_WORLD_RANK"
needs_open_mpi = pytest.mark.skipif(IS_MPICH, reason="this is about Open MPI's launcher")
FOREST = ("mdp", "--example", "forest", "--states", 100, "--discount", 0.9)


def published_path(relative):
    """A file or folder that is not ours to ship; without it the test skips."""
    path = (DATA / relative).resolve()
    if not path.exists():
        pytest.skip(f"{path} is absent")
    return path


def on_topology(description):
    """Words to put before a program, so that hwloc shows it a made-up node."""
    return ("env", "-u", "HWLOC_COMPONENTS", f"HWLOC_SYNTHETIC={description}")


def declared_kernels():
    declared = {
        name
        for folder in ("runtime", "codelets")
        for header in (ROOT / folder).rglob("*.hpp")
        for name in re.findall(r"^TRIGA_KERNEL\(\s*(\w+)", header.read_text(), re.MULTILINE)
    }
    assert declared
    return declared


def eventually(condition, seconds=60):
    for _ in range(20 * seconds):
        if condition():
            return True
        time.sleep(0.05)
    return False


def strict_json(text):
    def refuse(word):
        raise ValueError(f"{word} is not JSON")

    return json.loads(text, parse_constant=refuse)


@dataclass
class Solution:
    report: dict
    values: np.ndarray
    policy: np.ndarray

    @property
    def result(self):
        return self.report["result"]

    def tasks(self, **where):
        """The number of tasks run by the workers whose fields match."""
        return sum(worker["tasks"] for worker in self.report["workers"] if where.items() <= worker.items())

    def assert_same_bits_as(self, other):
        np.testing.assert_array_equal(self.values.view(np.uint64), other.values.view(np.uint64))
        np.testing.assert_array_equal(self.policy, other.policy)


class Triga:
    quick_start = True

    def __init__(self, program, folder):
        self.program = program
        self.folder = folder
        self.environment = os.environ | {
            "TRIGA_HOME": str(folder / "home"),
            # Tests count on the workers that a machine without a GPU has.
            "CUDA_VISIBLE_DEVICES": "",
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        }
        if IS_OPEN_MPI_5:
            # It may find no route between the other interfaces of one machine.
            self.environment["OMPI_MCA_btl_tcp_if_include"] = "lo"
        if self.quick_start:
            self.environment |= QUICK_START

    def start(self, *arguments, ranks=1, under=(), **streams):
        launcher = [*MPIRUN, "-n", ranks] if ranks > 1 else []
        command = [str(word) for word in (*launcher, *under, self.program, *arguments)]
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        } | streams
        return subprocess.Popen(command, env=self.environment, cwd=self.folder, encoding="utf-8", **streams)

    def run(self, *arguments, status=0, **how):
        with self.start(*arguments, **how) as process:
            try:
                stdout, stderr = process.communicate(timeout=PATIENCE_SECONDS)
            finally:
                process.terminate()  # Unlike SIGKILL, this lets mpirun stop its ranks.
        assert process.returncode == status, f"{' '.join(process.args)}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(process.args, status, stdout, stderr)

    def report(self, *arguments, **how):
        return strict_json(self.run(*arguments, "--json", **how).stdout)

    def reports(self, *arguments, **how):
        """Of all the runs that a launcher or a script starts, whose output would be mixed."""
        shell = copy.copy(self)
        shell.program = "sh"
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            shell.run("-c", f'exec "$0" "$@" >"{folder}/$$"', self.program, *arguments, "--json", **how)
            return [strict_json(text) for path in Path(folder).iterdir() if (text := path.read_text())]

    def solve(self, *arguments, **how):
        output = self.folder / "solution.npz"
        output.unlink(missing_ok=True)
        report = self.report("mdp", *arguments, "-o", output, **how)
        with np.load(output) as arrays:
            return Solution(report, arrays["values"], arrays["policy"])

    def csv_rows(self, *arguments, **how):
        output = self.folder / "solution.csv"
        output.unlink(missing_ok=True)
        self.run("mdp", *arguments, "-o", output, **how)
        with output.open(newline="") as file:
            return list(csv.DictReader(file))
