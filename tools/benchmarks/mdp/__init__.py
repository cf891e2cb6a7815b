"""The speed targets of `triga mdp`.

A dense sweep waits for memory, as NumPy's does. A sparse one with random successors misses the L2 cache on
nearly every transition, as SciPy's does. In a loop of its own on an AMD EPYC with AVX2, that takes 1.5 to
1.7 ns a transition at best, whichever way it is written: with the rows prefetched past the cache, with the
values prefetched, unrolled, or as a plain product. Vector gathers gain nothing either, and sorting blocks of
16,000 to 65,000 rows by column is slower. A sweep on two workers costs about 40 microseconds beside its
kernels, which is a third or more for a model of a few megabytes.
"""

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
