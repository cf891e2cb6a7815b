"""What a row of the table is given, and what it gives back."""

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from benchmarks.sampled import Sampled

Report = dict[str, Any]


class BenchError(Exception):
    """A row could not be measured, or Triga's answer was wrong."""


class NoPeerError(Exception):
    """A row needs a program that the user has not named, or another processor, which is no failure."""


@dataclass(frozen=True)
class Ratio:
    name: str
    value: float
    must_be: Literal["at least", "at most"]
    target: float
    detail: str
    # The share of the memory's bandwidth or of the cores' arithmetic that Triga reached.
    limit: str = ""

    @property
    def met(self) -> bool:
        return self.value >= self.target if self.must_be == "at least" else self.value <= self.target


@dataclass(frozen=True)
class Bench:
    program: Path
    cores: list[int]
    repeats: int
    quick: bool
    scratch: Path
    lulesh: Path | None = None

    def triga(self, *arguments: object, cores: list[int] | None = None, ranks: int = 1) -> Report:
        """Runs Triga with one CPU worker for each core, shared out over the ranks."""
        cores = cores or self.cores
        launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", ranks] if ranks > 1 else []
        workers = ["--devices", "cpu", "--cpus", len(cores) // ranks]
        return self.run([*launcher, self.program, *arguments, *workers, "--json"], cores)

    def run(self, command: list[object], cores: list[int] | None = None) -> Report:
        """Runs a command that prints one JSON object."""
        pinned = ["taskset", "--cpu-list", ",".join(map(str, cores))] if cores else []
        words = [*pinned, *map(str, command)]
        environment = os.environ | {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        run = subprocess.run(words, env=environment, capture_output=True, text=True, check=False)
        if run.returncode != 0:
            raise BenchError(f"{' '.join(words)} ended with {run.returncode}: {run.stderr.strip()}")
        report: Report = json.loads(run.stdout)
        return report

    def medians(self, *sides: Callable[[], float]) -> list[float]:
        """Each side's median. The sides take turns, so that a slow spell of the machine hits them all."""
        rounds = [[side() for side in sides] for _ in range(self.repeats)]
        return [Sampled.median(samples) for samples in zip(*rounds, strict=True)]


Row = Callable[[Bench], Iterator[Ratio]]
