"""Cell updates a second beside PyMPDATA's, and beside what the cores' arithmetic allows."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.advect.cases import LARGE, SMALL, SOLID, Case, Field
from benchmarks.advect.peers import PyMpdata
from benchmarks.bench import Bench, BenchError, Ratio
from benchmarks.limits import share_of_peak

# Of one cell update, by dimensions and limiter, with each face counted once and no halo. A division, a
# comparison, a minimum and an absolute value each count as one.
OPERATIONS = {(2, False): 58, (2, True): 112, (3, False): 120, (3, True): 196}


def require_agreement(bench: Bench, case: Case, steps: int, theirs: Field) -> None:
    output = bench.scratch / "advected.npz"
    bench.triga(*case.arguments(bench, steps), "-o", output)
    with np.load(output) as arrays:
        difference = np.abs(arrays["psi"] - theirs).max()
    output.unlink()
    # In 3D PyMPDATA leaves out one of the two cross terms, so it agrees only to first order.
    if not difference < (1e-12 if len(case.shape) == 2 else 0.05):
        raise BenchError(f"{case}: Triga and PyMPDATA differ by {difference:.2g} after {steps} steps")


def beside_pympdata(bench: Bench, shape: tuple[int, ...]) -> Iterator[Ratio]:
    bench = replace(bench, cores=bench.cores[:1])
    for case in (Case.of(bench, shape), Case.of(bench, shape, nonoscillatory=True)):
        with closing(PyMpdata(bench, case)) as peer:
            require_agreement(bench, case, peer.steps_taken, peer.field())
            ours, theirs = bench.medians(partial(case.rate, bench, bench.cores), peer.rate)
            require_agreement(bench, case, peer.steps_taken, peer.field())
        limit = share_of_peak(bench, ours * OPERATIONS[len(shape), case.nonoscillatory], 1)
        detail = f"{ours / 1e6:.0f} against {theirs / 1e6:.1f} million cells/s"
        yield Ratio(f"rate over PyMPDATA's, {case}", ours / theirs, "at least", 5, detail, limit)


def small(bench: Bench) -> Iterator[Ratio]:
    """MPDATA on 1024 x 1024 cells and one core, against PyMPDATA."""
    return beside_pympdata(bench, SMALL)


def large(bench: Bench) -> Iterator[Ratio]:
    """MPDATA on 4096 x 4096 cells and one core, against PyMPDATA."""
    return beside_pympdata(bench, LARGE)


def solid(bench: Bench) -> Iterator[Ratio]:
    """MPDATA on 256 x 128 x 64 cells and one core, against PyMPDATA."""
    return beside_pympdata(bench, SOLID)
