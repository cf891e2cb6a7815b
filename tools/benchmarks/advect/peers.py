"""PyMPDATA, compiled for the very grid that it runs on, which is its fastest form."""

import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

from benchmarks.advect.cases import Case, Field
from benchmarks.bench import Bench

# Steps, the field after them, and the rate in cell updates a second.
Outcome = tuple[int, Field, float]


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


def measure(case: Case, steps: int, repeats: int, threads: int) -> Outcome:
    solver = warm_solver(case, threads)

    def rate() -> float:
        start = time.perf_counter()
        solver.advance(n_steps=steps)
        return case.cells * steps / (time.perf_counter() - start)

    median = statistics.median(rate() for _ in range(repeats))
    return 1 + steps * repeats, solver.advectee.get(), median


def pympdata(bench: Bench, case: Case) -> Outcome:
    """It takes a minute to compile, so all its repeats are in one process.

    That process is a new one: Numba's OpenMP threads refuse to run in a fork of one that has loaded them.
    """
    with ProcessPoolExecutor(1, get_context("spawn"), os.sched_setaffinity, (0, bench.cores)) as process:
        steps = case.steps_for(bench, 3e7)
        return process.submit(measure, case, steps, bench.repeats, len(bench.cores)).result()
