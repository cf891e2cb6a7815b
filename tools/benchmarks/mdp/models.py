"""The models, each written once to an .npz file that both Triga and the peers read."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from benchmarks.bench import Bench

ACTIONS = 4
SUCCESSORS = 8
Values = NDArray[np.float64]
Arrays = dict[str, Any]


@dataclass(frozen=True)
class SparseModel:
    transitions: Any  # SciPy's CSR matrix, whose row is state * ACTIONS + action
    rewards: Values

    @staticmethod
    def read(path: Path) -> "SparseModel":
        with np.load(path) as file:
            rewards, parts = file["R"], (file["data"], file["indices"], file["indptr"])
        return SparseModel(scipy.sparse.csr_matrix(parts, shape=(rewards.size, len(rewards))), rewards)


def stored(path: Path, make: Callable[[], Arrays]) -> Path:
    if not path.exists():
        partial = path.with_suffix(".partial.npz")
        np.savez(partial, **make())
        partial.rename(path)
    return path


def csr_arrays(successors: NDArray[np.int64], probabilities: Values, rewards: Values) -> Arrays:
    """Merges a row's repeated successors, as any reader of the file would have to."""
    starts = np.arange(0, successors.size + 1, successors.shape[-1])
    parts = (probabilities.ravel(), successors.ravel(), starts)
    matrix = scipy.sparse.csr_matrix(parts, shape=(rewards.size, len(rewards)))
    matrix.sum_duplicates()
    return {"indptr": matrix.indptr, "indices": matrix.indices, "data": matrix.data, "R": rewards}


def dense(bench: Bench, states: int | None = None) -> Path:
    size = states or (1000 if bench.quick else 8000)

    def make() -> Arrays:
        generator = np.random.default_rng(1)
        transitions = generator.random((ACTIONS, size, size))
        transitions /= transitions.sum(axis=2, keepdims=True)
        return {"P": transitions, "R": generator.random((size, ACTIONS))}

    return stored(bench.scratch / f"dense-{size}.npz", make)


def random(bench: Bench, states: int | None = None) -> Path:
    """Successors drawn uniformly from all states: no locality, and fast mixing."""
    size = states or (50_000 if bench.quick else 1_000_000)

    def make() -> Arrays:
        generator = np.random.default_rng(2)
        shape = (size * ACTIONS, SUCCESSORS)
        weights = generator.random(shape)
        weights /= weights.sum(axis=1, keepdims=True)
        return csr_arrays(generator.integers(size, size=shape), weights, generator.random((size, ACTIONS)))

    return stored(bench.scratch / f"random-{size}.npz", make)


def maze_moves(side: int) -> NDArray[np.int64]:
    """Where north, south, west and east lead from each cell: a spanning tree and a quarter of the rest."""
    generator = np.random.default_rng(3)
    cells = np.arange(side * side)
    row, column = np.divmod(cells, side)
    tree_goes_north = (column == 0) | ((row > 0) & (generator.random(cells.size) < 0.5))
    extra_door = generator.random(cells.size) < 0.25
    north = cells[(tree_goes_north | extra_door) & (row > 0)]
    west = cells[(~tree_goes_north | extra_door) & (column > 0)]
    moves = np.repeat(cells[:, None], ACTIONS, axis=1)
    moves[north, 0], moves[north - side, 1] = north - side, north
    moves[west, 2], moves[west - 1, 3] = west - 1, west
    return moves


def maze(bench: Bench, side: int) -> Path:
    """Each step costs 1 and slips with probability 0.15. A goal in the middle favours no sweep order."""

    def make() -> Arrays:
        moves, rewards = maze_moves(side), np.full((side * side, ACTIONS), -1.0)
        goal = side // 2 * (side + 1)
        moves[goal], rewards[goal] = goal, 0
        probabilities = np.tile(0.05 + 0.8 * np.eye(ACTIONS), (side * side, 1))
        return csr_arrays(np.repeat(moves, ACTIONS, axis=0), probabilities, rewards)

    return stored(bench.scratch / f"maze-{side}.npz", make)
