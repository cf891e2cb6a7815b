"""A smooth field in a steady periodic flow that blows both ways along every axis."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.bench import Bench, Report

Field = NDArray[np.float64]

SMALL, LARGE, SOLID = (1024, 1024), (4096, 4096), (256, 128, 64)


@dataclass(frozen=True)
class Case:
    shape: tuple[int, ...]
    nonoscillatory: bool = False

    @classmethod
    def of(cls, bench: Bench, shape: tuple[int, ...], nonoscillatory: bool = False) -> "Case":
        return cls(tuple(n // 8 for n in shape) if bench.quick else shape, nonoscillatory)

    def __str__(self) -> str:
        return "x".join(map(str, self.shape)) + (" non-oscillatory" if self.nonoscillatory else " basic")

    @property
    def cells(self) -> int:
        return math.prod(self.shape)

    def steps_for(self, bench: Bench, updates: float) -> int:
        return 4 if bench.quick else max(1, round(updates / self.cells))

    def arrays(self) -> tuple[Field, list[Field]]:
        angles = np.ix_(*(2 * np.pi * np.arange(n) / n for n in self.shape))
        psi = np.full(self.shape, 4.0)
        courant = []
        for axis, angle in enumerate(angles):
            psi += np.cos(3 * angle)
            faces = [n + (other == axis) for other, n in enumerate(self.shape)]
            courant.append(np.broadcast_to(0.45 / len(faces) * np.sin(angles[axis - 1]), faces).copy())
        return psi, courant

    def file(self, bench: Bench) -> Path:
        path = bench.scratch / f"advect-{'x'.join(map(str, self.shape))}.npz"
        if not path.exists():
            psi, courant = self.arrays()
            arrays = {"psi": psi} | {f"courant_{axis}": faces for axis, faces in enumerate(courant)}
            np.savez(path.with_suffix(".part.npz"), allow_pickle=False, **arrays)
            path.with_suffix(".part.npz").rename(path)
        return path

    def arguments(self, bench: Bench, steps: int) -> list[object]:
        return ["advect", self.file(bench), "--steps", steps, *["--nonoscillatory"] * self.nonoscillatory]

    def rate(self, bench: Bench, cores: list[int] | None = None) -> float:
        """Triga's cell updates a second."""
        steps = self.steps_for(bench, 4e8)
        return self.cells * steps / seconds_of(bench.triga(*self.arguments(bench, steps), cores=cores))


def seconds_of(report: Report) -> float:
    return float(report["seconds"]["compute"])
