"""A built-in problem for each solver that takes a core about a second."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.bench import Bench, Report


@dataclass(frozen=True)
class Workload:
    solver: str
    # The arguments for so many times the usual work.
    sized: Callable[[float], str]
    # Whether its tiles move between ranks during a run.
    migrates: bool = True

    def arguments(self, bench: Bench, scale: float = 1) -> list[object]:
        output = ["-o", bench.scratch / "product.npy"] if self.solver == "gemm" else []
        return [self.solver, *self.sized(scale / 20 if bench.quick else scale).split(), *output]


WORKLOADS = [
    Workload("mdp", lambda scale: f"--example dense --states 2500 --horizon {max(1, round(100 * scale))}"),
    Workload("gemm", lambda scale: f"--example {round(2800 * scale ** (1 / 3))}", migrates=False),
    Workload(
        "advect", lambda scale: f"--example waves --cells 2048,1024 --steps {max(1, round(120 * scale))}"
    ),
    Workload(
        "solve", lambda scale: f"--example convection --edge {round(40 * scale ** (1 / 6))}", migrates=False
    ),
    Workload("hydro", lambda scale: f"--example sedov --zones 64 --max-cycles {max(1, round(32 * scale))}"),
]


@dataclass(frozen=True)
class Store:
    """A `TRIGA_HOME` of the benchmark's own."""

    bench: Bench
    folder: Path

    @classmethod
    def calibrated(cls, bench: Bench, devices: str) -> "Store":
        """A copy that no solver has run in."""
        original = cls(bench, bench.scratch / f"calibrated-{devices}")
        if not original.folder.exists():
            original.run("calibrate", "--devices", devices, *["--seconds", 1] * bench.quick)
        copy = cls(bench, bench.scratch / f"in-use-{devices}")
        shutil.rmtree(copy.folder, ignore_errors=True)
        shutil.copytree(original.folder, copy.folder)
        return copy

    def command(self, *arguments: object) -> list[object]:
        return ["env", f"TRIGA_HOME={self.folder}", self.bench.program, *arguments, "--json"]

    def run(self, *arguments: object) -> Report:
        return self.bench.run(self.command(*arguments))

    def seconds(self, *arguments: object) -> float:
        return float(self.run(*arguments)["seconds"]["compute"])
