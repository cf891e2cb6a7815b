"""The speed targets of `triga advect`.

It is bound by the core and its L2 cache, not by memory. An AMD EPYC with AVX2 loads two vectors a cycle, and
few of MPDATA's products can be fused with a sum. `perf` gives these shares of a step there:

    Stage                                        2D   2D, non-oscillatory   3D
    donor cell                                   25%  14%                   15%
    corrective fluxes, and applying them         49%  39%                   70%
    the limiter's bounds                              28%
    changing the layout, and the wind's weights  10%  8%

In 2D the two loops take 23 to 24 cycles for four cells when run alone, and the halos that are computed
twice add a tenth. One loop for both, unrolling, other instruction schedules, pipelining by hand and
prefetching each change them by a tenth or less.

In 3D a task takes one step, since more are slower by their halos, so nothing repays keeping the wind's
weights. A face's 36 operations take 19 cycles, from the first cache or the second, and the next planes are
fetched meanwhile. Keeping the sums that faces share saves a third of them, but as stages of their own the
sums cost as much again. Loops written by hand for them gain an eighth, and sweeping a few rows at a time is
slower.
"""

from benchmarks.advect import costs, speeds
from benchmarks.bench import Row

ROWS: dict[str, Row] = {
    "2d-small": speeds.small,
    "2d-large": speeds.large,
    "3d": speeds.solid,
    "cores": costs.cores,
    "size": costs.size,
    "memory": costs.memory,
    "devices": costs.devices,
}
