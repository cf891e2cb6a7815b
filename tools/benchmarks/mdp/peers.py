"""Every way in which mdpsolver and quantecon solve a discounted model, the likely fastest first.

Left out is quantecon's linear programming, which refuses sparse models.
"""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import mdpsolver
import numpy as np
from quantecon.markov import DiscreteDP

from benchmarks.mdp.models import ACTIONS, SparseModel, Values
from benchmarks.peer import Work

# Builds the peer's model for a tolerance, off the clock.
Method = Callable[[float], Work[Values]]


def nested(model: SparseModel, entries: Any) -> list[list[Any]]:
    flat = entries.tolist()
    rows = [flat[begin:end] for begin, end in itertools.pairwise(model.transitions.indptr.tolist())]
    return [rows[first : first + ACTIONS] for first in range(0, len(rows), ACTIONS)]


def warm_up_mdpsolver() -> None:
    """Starts its OpenMP threads, which a forked process does not inherit."""
    solver = mdpsolver.model()
    solver.mdp(discount=0.5, rewards=[[1.0], [0.0]], tranMatWithZeros=[[[0.5, 0.5]], [[0.5, 0.5]]])
    solver.solve()


def mdpsolver_methods(model: SparseModel, discount: float) -> dict[str, Method]:
    rewards = model.rewards.tolist()
    probabilities, columns = nested(model, model.transitions.data), nested(model, model.transitions.indices)

    def prepare(options: dict[str, object], tolerance: float) -> Work[Values]:
        warm_up_mdpsolver()
        solver = mdpsolver.model()
        solver.mdp(discount=discount, rewards=rewards, tranMatProbs=probabilities, tranMatColumns=columns)

        def solve() -> Callable[[], Values]:
            solver.solve(tolerance=tolerance, makeFinalCheck=False, **options)
            return lambda: np.array(solver.getValueVector())

        return solve

    algorithms: dict[str, dict[str, object]] = {
        "mpi 10": {"algorithm": "mpi", "parIterLim": 10},
        "mpi 100": {"algorithm": "mpi", "parIterLim": 100},
        "vi": {"algorithm": "vi"},
        "pi": {"algorithm": "pi"},
    }
    updates: dict[str, dict[str, object]] = {
        "parallel": {"update": "standard", "parallel": True},
        "serial": {"update": "standard", "parallel": False},
        "gs": {"update": "gs", "parallel": False},
        "sor": {"update": "sor", "parallel": False, "SORrelaxation": 1.1},
    }
    return {
        f"{algorithm}, {update}": partial(prepare, algorithms[algorithm] | updates[update])
        for update, algorithm in itertools.product(updates, algorithms)
    }


def quantecon_methods(model: SparseModel, discount: float) -> dict[str, Method]:
    states, actions = np.divmod(np.arange(model.rewards.size), ACTIONS)
    problem = DiscreteDP(model.rewards.ravel(), model.transitions, discount, states, actions)

    def warm_up() -> None:
        problem.solve("vi", max_iter=1)
        problem.solve("mpi", max_iter=1)

    warm_up()  # Numba compiles here, once for all forks.

    def prepare(options: dict[str, object], tolerance: float) -> Work[Values]:
        warm_up()  # A forked process pays for its first write to each page.

        def solve() -> Callable[[], Values]:
            result = problem.solve(epsilon=tolerance, max_iter=10**9, **options)
            return lambda: np.asarray(result.v)

        return solve

    methods: dict[str, dict[str, object]] = {f"mpi {k}": {"method": "mpi", "k": k} for k in (20, 5, 100)}
    methods |= {"vi": {"method": "vi"}, "pi": {"method": "pi"}}
    return {name: partial(prepare, options) for name, options in methods.items()}


PEERS = {"mdpsolver": mdpsolver_methods, "quantecon": quantecon_methods}
