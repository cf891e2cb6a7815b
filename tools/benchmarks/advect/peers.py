"""PyMPDATA, compiled for the very grid that it runs on, which is its fastest form."""

import functools
import statistics
import time
from collections.abc import Callable
from typing import Any

from benchmarks.advect.cases import Case, Field
from benchmarks.bench import Bench
from benchmarks.peer import Work, time_peer

# Steps, the field after them, and the rate in cell updates a second.
Outcome = tuple[int, Field, float]


@functools.cache
def warm_solver(case: Case, threads: int) -> Any:
    """A solver that has taken one step, and so has been compiled."""
    from PyMPDATA import Options, ScalarField, Solver, Stepper, VectorField
    from PyMPDATA.boundary_conditions import Periodic

    options = Options(n_iters=2, nonoscillatory=case.nonoscillatory)
    psi, courant = case.arrays()
    edges = {"halo": options.n_halo, "boundary_conditions": (Periodic(),) * psi.ndim}
    stepper = Stepper(options=options, grid=case.shape, n_threads=threads)
    solver = Solver(stepper, ScalarField(psi, **edges), VectorField(tuple(courant), **edges))
    solver.advance(n_steps=1)
    return solver


def pympdata(bench: Bench, case: Case) -> Outcome:
    """It takes a minute to compile, so all its repeats are in one process."""
    steps = case.steps_for(bench, 3e7)

    def prepare() -> Work[Outcome]:
        solver = warm_solver(case, len(bench.cores))

        def rate() -> float:
            start = time.perf_counter()
            solver.advance(n_steps=steps)
            return case.cells * steps / (time.perf_counter() - start)

        def work() -> Callable[[], Outcome]:
            median = statistics.median(rate() for _ in range(bench.repeats))
            return lambda: (1 + steps * bench.repeats, solver.advectee.get(), median)

        return work

    return time_peer(prepare, bench.cores).answer
