"""MPDATA in NumPy with every option, default and boundary, and problems to try it on.

It works on arrays padded well beyond what one pass reads, and shares no code with the solver.
"""

from dataclasses import dataclass, field, replace
from itertools import combinations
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
    variable_sign: bool = False

    def flags(self) -> list[str]:
        chosen = [name for name, value in vars(self).items() if value is True]
        return ["--iterations", str(self.iterations), *(f"--{name.replace('_', '-')}" for name in chosen)]


@dataclass
class Problem:
    psi: Field
    courant: list[Field]
    boundaries: list[str]
    others: dict[str, Field] = field(default_factory=dict)
    form: str = "density"
    inflow: float | None = None

    def arrays(self) -> dict[str, Field]:
        return {"psi": self.psi} | {f"courant_{d}": c for d, c in enumerate(self.courant)} | self.others

    def save(self, path: Path) -> list[object]:
        """Returns the arguments that name it."""
        np.savez(path, **self.arrays())
        form = [] if self.form == "density" else ["--form", self.form]
        inflow = [] if self.inflow is None else [f"--inflow={self.inflow!r}"]
        return [path, "--boundary", ",".join(self.boundaries), *form, *inflow]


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


def solenoidal(shape: tuple[int, ...], signed: bool = False) -> Problem:
    """The same field on a periodic grid, in a rough wind that is the curl of a potential."""
    random = np.random.default_rng(len(shape))
    faces = [np.zeros(shape) for _ in shape]
    for d, e in combinations(range(len(shape)), 2):
        potential = random.uniform(-0.2, 0.2, shape) / len(shape) / (len(shape) - 1)
        faces[d] += at(potential, (e, 1)) - potential
        faces[e] -= at(potential, (d, 1)) - potential
    return replace(noise(shape, signed=signed), courant=periodic_faces(faces))


def periodic_faces(faces: list[Field]) -> list[Field]:
    """From each cell's lower faces."""
    return [np.concatenate([c, c.take([0], d)], d) for d, c in enumerate(faces)]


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
            wide[PAD : PAD + cells + 1] = c
        c = np.moveaxis(wide, 0, d)
    return c


def divergence(faces: list[Field]) -> Field:
    return sum(at(f, (d, 1)) - f for d, f in enumerate(faces))


def upwind(psi: Field, faces: list[Field]) -> list[Field]:
    return [c.clip(min=0) * at(psi, (d, -1)) + c.clip(max=0) * psi for d, c in enumerate(faces)]


def corrective(psi: Field, faces: list[Field], g: Field, d: int, scheme: Scheme, mixes: bool) -> Field:
    def slope(high: Field, low: Field, cells: int) -> Field:
        return (high - low) / (cells if scheme.infinite_gauge else high + low + EPSILON)

    size = psi if scheme.infinite_gauge else np.abs(psi)
    c, back = faces[d], (d, -1)
    g_face = (g + at(g, back)) / 2
    result = (np.abs(c) - c * c / g_face) * slope(size, at(size, back), 2)
    for e in set(range(psi.ndim)) - {d}:
        mean = sum(at(faces[e], (d, i), (e, j)) for i in (-1, 0) for j in (0, 1)) / 4
        over = np.where(mixes & (at(faces[e], (e, 1)) == 0), size, at(size, (e, 1)))
        under = np.where(mixes & (faces[e] == 0), size, at(size, (e, -1)))
        result -= c * mean / (2 * g_face) * slope(over + at(over, back), under + at(under, back), 4)
    if scheme.divergent_flow:
        spread = (divergence(faces) + at(divergence(faces), back)) / 2
        result -= c * spread / (2 * g_face) * ((psi + at(psi, back)) / 2 if scheme.infinite_gauge else 1)
    return result


def damped(plain: Field, start: Field, psi: Field, faces: list[Field], d: int, scheme: Scheme) -> Field:
    def both_cells(a: Field) -> Field:
        return a + at(a, (d, -1))

    rough = both_cells(
        sum(np.abs(at(start, (e, 1)) - 2 * start + at(start, (e, -1))) for e in range(psi.ndim))
    )
    most = np.abs(faces[d]) * rough / (2 if scheme.infinite_gauge else both_cells(np.abs(psi)) + EPSILON)
    size = np.maximum(np.abs(faces[d]), 1e-300)
    changes = both_cells(sum(np.abs(at(c, (e, 1)) - c) for e, c in enumerate(faces)))
    share = np.maximum(both_cells(np.abs(divergence(faces))) / size, 2 * changes / size - 1)
    share = share.clip(max=1)
    pile = (most - 2 * size * both_cells(np.abs(psi))).clip(min=0) * scheme.divergent_flow
    return plain - share * plain.clip(-most, most) - (1 - share) * plain.clip(-pile, pile)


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


def advance(problem: Problem, steps: int, asked: Scheme) -> Field:
    """In undivided steps."""
    boundaries, shape, axes = problem.boundaries, problem.psi.shape, range(problem.psi.ndim)
    inner = (slice(PAD, -PAD),) * len(shape)
    g = pad_cells(problem.others.get("g_factor", np.ones(shape)), boundaries)
    wind = [pad_faces(c, d, boundaries) for d, c in enumerate(problem.courant)]
    index = np.indices(g.shape) - PAD
    outside = np.any([(boundaries[d] == "open") & ((index[d] < 0) | (index[d] >= shape[d])) for d in axes], 0)
    on_edge = [(boundaries[d] == "open") & np.isin(index[d], (0, shape[d])) for d in axes]
    psi = pad_cells(problem.psi, boundaries)
    background = psi if problem.inflow is None else problem.inflow

    is_ratio = problem.form == "mixing-ratio"
    is_signed = np.where(outside, background, psi).min() < 0
    diverges = asked.divergent_flow or np.abs(divergence(wind)[inner]).max() > 1e-12
    gauge = asked.infinite_gauge or (is_signed and not asked.variable_sign)
    scheme = replace(asked, infinite_gauge=gauge, divergent_flow=diverges and not is_ratio)
    is_damped = diverges and (is_ratio or (gauge and not (asked.infinite_gauge and asked.divergent_flow)))

    def apply(psi: Field, fluxes: list[Field], before: Field, after: Field) -> Field:
        return pad_cells(((before * psi - divergence(fluxes)) / after)[inner], boundaries)

    # A mixing ratio is a density over that of the fluid, which passes through G in the middle of each step.
    thinning = divergence(wind) / 2 * is_ratio
    for _ in range(steps):
        start, faces = psi, wind
        psi = apply(psi, upwind(np.where(outside, background, psi), faces), g + thinning, g - thinning)
        for again in range(min(scheme.iterations - 1, 1) if gauge else scheme.iterations - 1):
            damps = is_damped and not again
            plain = [corrective(psi, faces, g, d, scheme, is_ratio and damps) * ~on_edge[d] for d in axes]
            faces = [damped(plain[d], start, psi, faces, d, scheme) for d in axes] if damps else plain
            fluxes = faces if gauge else upwind(psi, faces)
            if scheme.nonoscillatory:
                donors_sign = np.where(psi < 0, -1.0, 1.0)
                flows = upwind(donors_sign, faces) if is_signed and not gauge else faces
                factors = limits(start, psi, fluxes, flows, g)
                faces, fluxes = ([k * f for k, f in zip(factors, fs, strict=True)] for fs in (faces, fluxes))
            psi = apply(psi, fluxes, g, g)
    return psi[inner]
