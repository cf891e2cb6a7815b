"""Two ranks of one core each, of which one is stopped for half of the time.

Balancing is timed against `--shares even` under the same slowing, so a run that does not balance scores 1 and
misses. A run at full speed is no yardstick: the slowing can lengthen an even split by as little as
a third, which is all that it costs the ideal one.

`gemm` pays for the race that finds the ranks' speeds. In `solve` the slow rank does half of the analysis
before any speed is known, the subtrees are too few to divide evenly, and messages wait for a core, since
the two ranks have none to spare. Neither follows a change midway.
"""

import json
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, BenchError, Ratio, Row
from benchmarks.models.workloads import Store, Workload

# The slowed rank is stopped and continued this often, which is like a time slice.
SLICE_SECONDS = 0.002
SCALE = 3
# How much longer than the ideal split balancing may take.
SLACK = 1.15


def run_slowed(store: Store, arguments: list[object], delay: float) -> float:
    """The compute time when rank 1 runs only half of the time, from `delay` seconds after its start."""
    number = store.bench.scratch / "slowed.pid"
    number.unlink(missing_ok=True)
    command = store.command(*arguments, "--devices", "cpu", "--cpus", 1)
    noting_its_number = ["sh", "-c", 'echo $$ >"$0.new" && mv "$0.new" "$0" && exec "$@"', number]
    words = ["mpirun", "--oversubscribe", "-n", 1, *command, ":", "-n", 1, *noting_its_number, *command]
    environment = os.environ | {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    with subprocess.Popen(list(map(str, words)), env=environment, stdout=subprocess.PIPE) as job:
        while job.poll() is None and not number.exists():
            time.sleep(SLICE_SECONDS)
        with suppress(subprocess.TimeoutExpired):
            job.wait(delay)
        stops = halve_speed(number) if job.poll() is None else 0
        output, _ = job.communicate()
    if job.returncode != 0:
        raise BenchError(f"{' '.join(map(str, words))} ended with {job.returncode}")
    if not stops:
        raise BenchError(f"{arguments[0]} ended before its rank was slowed")
    return float(json.loads(output)["seconds"]["compute"])


def halve_speed(number: Path) -> int:
    """Stops and continues a process until it ends, and returns how often."""
    stops = 0
    with suppress(ProcessLookupError), ExitStack() as cleanup:
        # Unlike its number, a descriptor never means another process.
        process = os.pidfd_open(int(number.read_text()))
        cleanup.callback(os.close, process)
        while True:
            start = time.monotonic()
            time.sleep(SLICE_SECONDS)
            signal.pidfd_send_signal(process, signal.SIGSTOP)
            # With every core busy this process wakes late, so the stop lasts as long as the run really did.
            time.sleep(time.monotonic() - start)
            signal.pidfd_send_signal(process, signal.SIGCONT)
            stops += 1
    return stops


def ideal_over_even(done: float) -> float:
    """With that share done at full speed. The rest takes an even split twice as long, the ideal 4/3."""
    return (done + (1 - done) * 4 / 3) / (done + (1 - done) * 2)


def row_of(workload: Workload) -> Row:
    def row(bench: Bench) -> Iterator[Ratio]:
        if len(bench.cores) < 2:
            raise BenchError("this needs two cores")
        store = Store.calibrated(bench, "cpu")
        arguments = workload.arguments(bench, SCALE)
        even = [*arguments, "--shares", "even"]
        free = bench.triga(*even, cores=bench.cores[:2], ranks=2)["seconds"]
        before = max(0.0, free["total"] - free["compute"] - free["write"])
        # A quick run is over before its middle can be hit.
        midway = {"midway": 0.5} if workload.migrates and not bench.quick else {}
        for when, done in ({"from the start": 0.0} | midway).items():
            delay = before + done * free["compute"] if done else 0
            balanced, unbalanced = bench.medians(
                partial(run_slowed, store, arguments, delay), partial(run_slowed, store, even, delay)
            )
            target = round(SLACK * ideal_over_even(done), 2)
            detail = f"{balanced:.2f} against {unbalanced:.2f} s; {free['compute']:.2f} s unslowed"
            name = f"time over an even split's, slowed {when}"
            yield Ratio(name, balanced / unbalanced, "at most", target, detail)

    row.__doc__ = f"`triga {workload.solver}` on two ranks, one at half speed, against an even split."
    return row
