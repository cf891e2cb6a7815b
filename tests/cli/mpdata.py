"""MPDATA in NumPy with every option and boundary, and problems to try it on.

It works on arrays padded well beyond what one pass reads, and shares no code with the solver.
"""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.float64]

EPSILON = 1e-15
PAD = 12


@dataclass(frozen=True)
class Scheme:
    iterations: int = 2
    nonoscillatory: bool = False
    infinite_gauge: bool = False
    divergent_flow: bool = False

    def flags(self) -> list[str]:
        chosen = [name for name, value in vars(self).items() if value is True]
        return ["--iterations", str(self.iterations), *(f"--{name.replace('_', '-')}" for name in chosen)]


@dataclass
class Problem:
    psi: Field
    courant: list[Field]
    boundaries: list[str]
    others: dict[str, Field] = field(default_factory=dict)

    def arrays(self) -> dict[str, Field]:
        return {"psi": self.psi} | {f"courant_{d}": c for d, c in enumerate(self.courant)} | self.others

    def save(self, path: Path) -> list[object]:
        """Returns the arguments that name it."""
        np.savez(path, **self.arrays())
        return [path, "--boundary", ",".join(self.boundaries)]


def noise(
    shape: tuple[int, ...], boundaries: str = "periodic", signed: bool = False, g: bool = False
) -> Problem:
    """A rough field with empty cells, in a rough and divergent wind."""
    random = np.random.default_rng(len(shape))
    kinds = boundaries.split(",") if "," in boundaries else [boundaries] * len(shape)
    psi = random.uniform(-1 if signed else 0, 1, shape) * (random.random(shape) < 0.8)
    courant = []
    for d, kind in enumerate(kinds):
        c = random.uniform(-0.2, 0.2, np.add(shape, np.arange(len(shape)) == d)) / len(shape)
        if kind == "periodic":
            np.moveaxis(c, d, 0)[-1] = np.moveaxis(c, d, 0)[0]
        courant.append(c)
    return Problem(psi, courant, kinds, {"g_factor": random.uniform(0.8, 1.5, shape)} if g else {})


def at(a: Field, *moves: tuple[int, int]) -> Field:
    """The array seen from a neighbour: `at(a, (0, -1))[i] == a[i - 1]`."""
    for axis, by in moves:
        a = np.roll(a, -by, axis)
    return a


def pad_cells(a: Field, boundaries: list[str]) -> Field:
    for d, kind in enumerate(boundaries):
        a = np.take(a, np.arange(-PAD, a.shape[d] + PAD), d, mode="wrap" if kind == "periodic" else "clip")
    return a


def pad_faces(c: Field, axis: int, boundaries: list[str]) -> Field:
    for d, kind in enumerate(boundaries):
        c = np.moveaxis(c, d, 0)
        cells = len(c) - (d == axis)
        wide = np.zeros((cells + 2 * PAD, *c.shape[1:]))
        if kind == "periodic":
            wide = c[np.arange(-PAD, cells + PAD) % cells]
        elif d != axis:
            wide[PAD:-PAD] = c
        elif kind == "wall":
            wide[PAD + 1 : -PAD] = c[1:-1]
        else:
            wide[PAD - 1 : PAD + cells + 2] = np.concatenate([c[:1], c, c[-1:]])
        c = np.moveaxis(wide, 0, d)
    return c


def divergence(faces: list[Field]) -> Field:
    return sum(at(f, (d, 1)) - f for d, f in enumerate(faces))


def upwind(psi: Field, faces: list[Field]) -> list[Field]:
    return [c.clip(min=0) * at(psi, (d, -1)) + c.clip(max=0) * psi for d, c in enumerate(faces)]


def corrective(psi: Field, faces: list[Field], g: Field, d: int, scheme: Scheme) -> Field:
    def slope(high: Field, low: Field, cells: int) -> Field:
        return (high - low) / (cells if scheme.infinite_gauge else high + low + EPSILON)

    size = psi if scheme.infinite_gauge else np.abs(psi)
    c, back = faces[d], (d, -1)
    g_face = (g + at(g, back)) / 2
    result = (np.abs(c) - c * c / g_face) * slope(size, at(size, back), 2)
    for e in set(range(psi.ndim)) - {d}:
        mean = sum(at(faces[e], (d, i), (e, j)) for i in (-1, 0) for j in (0, 1)) / 4
        high, low = (at(size, (e, j)) + at(size, (e, j), back) for j in (1, -1))
        result -= c * mean / (2 * g_face) * slope(high, low, 4)
    if scheme.divergent_flow:
        spread = (divergence(faces) + at(divergence(faces), back)) / 2
        result -= c * spread / (2 * g_face) * ((psi + at(psi, back)) / 2 if scheme.infinite_gauge else 1)
    return result


def limits(start: Field, psi: Field, fluxes: list[Field], flows: list[Field], g: Field) -> list[Field]:
    near = [at(a, (d, by)) for a in (start, psi) for d in range(psi.ndim) for by in (-1, 0, 1)]
    gain = sum(np.maximum(f, 0) + np.maximum(-at(f, (d, 1)), 0) for d, f in enumerate(fluxes))
    loss = sum(np.maximum(-f, 0) + np.maximum(at(f, (d, 1)), 0) for d, f in enumerate(fluxes))
    up = (np.max(near, axis=0) - psi) * g / (gain + EPSILON)
    down = (psi - np.min(near, axis=0)) * g / (loss + EPSILON)
    return [
        np.where(flow > 0, np.minimum(at(down, (d, -1)), up), np.minimum(at(up, (d, -1)), down)).clip(max=1)
        for d, flow in enumerate(flows)
    ]


def advance(problem: Problem, steps: int, scheme: Scheme) -> Field:
    boundaries, inner = problem.boundaries, (slice(PAD, -PAD),) * problem.psi.ndim
    g = pad_cells(problem.others.get("g_factor", np.ones_like(problem.psi)), boundaries)
    wind = [pad_faces(c, d, boundaries) for d, c in enumerate(problem.courant)]
    is_signed = problem.psi.min() < 0

    def apply(psi: Field, fluxes: list[Field]) -> Field:
        return pad_cells((psi - divergence(fluxes) / g)[inner], boundaries)

    psi = pad_cells(problem.psi, boundaries)
    for _ in range(steps):
        start, faces = psi, wind
        psi = apply(psi, upwind(psi, faces))
        for _ in range(min(scheme.iterations - 1, 1) if scheme.infinite_gauge else scheme.iterations - 1):
            faces = [corrective(psi, faces, g, d, scheme) for d in range(psi.ndim)]
            fluxes = faces if scheme.infinite_gauge else upwind(psi, faces)
            if scheme.nonoscillatory:
                donors_sign = np.where(psi < 0, -1.0, 1.0)
                flows = upwind(donors_sign, faces) if is_signed and not scheme.infinite_gauge else faces
                factors = limits(start, psi, fluxes, flows, g)
                faces, fluxes = ([k * f for k, f in zip(factors, fs, strict=True)] for fs in (faces, fluxes))
            psi = apply(psi, fluxes)
    return psi[inner]
