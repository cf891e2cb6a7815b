"""PyMPDATA, compiled for the very grid that it runs on, which is its fastest form."""

import os
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from typing import Any

from benchmarks.advect.cases import Case, Field
from benchmarks.bench import Bench


@cache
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


def time_steps(case: Case, threads: int, steps: int) -> float:
    solver = warm_solver(case, threads)
    start = time.perf_counter()
    solver.advance(n_steps=steps)
    return time.perf_counter() - start


def current_field(case: Case, threads: int) -> Field:
    field: Field = warm_solver(case, threads).advectee.get()
    return field


class PyMpdata:
    """It takes a minute or more to compile, so one process keeps it for all its turns.

    That process is a new one: Numba's OpenMP threads refuse to run in a fork of one that has loaded them.
    """

    def __init__(self, bench: Bench, case: Case) -> None:
        self.case = case
        self.threads = len(bench.cores)
        self.steps_per_turn = case.steps_for(bench, 6e7)
        self.steps_taken = 1
        self.process = ProcessPoolExecutor(1, get_context("spawn"), os.sched_setaffinity, (0, bench.cores))

    def field(self) -> Field:
        return self.process.submit(current_field, self.case, self.threads).result()

    def rate(self) -> float:
        """Cell updates a second."""
        seconds = self.process.submit(time_steps, self.case, self.threads, self.steps_per_turn).result()
        self.steps_taken += self.steps_per_turn
        return self.case.cells * self.steps_per_turn / seconds

    def close(self) -> None:
        self.process.shutdown()
