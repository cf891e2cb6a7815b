"""The speed targets of `triga mdp`."""

from benchmarks.bench import Row
from benchmarks.mdp import costs, solves, sweeps

ROWS: dict[str, Row] = {
    "dense": sweeps.dense,
    "sparse": sweeps.sparse,
    "solve-random": solves.random,
    "solve-maze": solves.maze,
    "overhead": costs.overhead,
    "ranks": sweeps.two_ranks,
    "start": costs.start,
    "memory": costs.memory,
}
