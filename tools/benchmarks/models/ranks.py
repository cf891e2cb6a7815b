"""Two ranks of one core each, of which one is slowed to half speed."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, BenchError, Ratio
from benchmarks.models.workloads import WORKLOADS, Store

# The slowed rank is stopped and continued this often, which is like a time slice.
SLICE_SECONDS = 0.002
SCALE = 3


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
        try:
            job.wait(delay)
        except subprocess.TimeoutExpired:
            halve_speed(number)
        output, _ = job.communicate()
    if job.returncode != 0:
        raise BenchError(f"{' '.join(map(str, words))} ended with {job.returncode}")
    return float(json.loads(output)["seconds"]["compute"])


def halve_speed(number: Path) -> None:
    """Returns when the process has ended. Unlike its number, a descriptor never means another."""
    process = os.pidfd_open(int(number.read_text()))
    try:
        while True:
            start = time.monotonic()
            time.sleep(SLICE_SECONDS)
            signal.pidfd_send_signal(process, signal.SIGSTOP)
            # With every core busy this process wakes late, so the stop lasts as long as the run really did.
            time.sleep(time.monotonic() - start)
            signal.pidfd_send_signal(process, signal.SIGCONT)
    except ProcessLookupError:
        return
    finally:
        os.close(process)


def slowed(bench: Bench) -> Iterator[Ratio]:
    """Against the ideal split, in which the two ranks' speeds add up to 1.5; the even split is beside it."""
    if len(bench.cores) < 2:
        raise BenchError("this needs two cores")
    store = Store.calibrated(bench, "cpu")
    for workload in WORKLOADS:
        arguments = workload.arguments(bench, SCALE)
        even = [*arguments, "--shares", "even"]
        report = bench.triga(*even, cores=bench.cores[:2], ranks=2)["seconds"]
        before = max(0.0, report["total"] - report["compute"] - report["write"])
        starts = {"from the start": 0.0} | ({"midway": report["compute"] / 2} if workload.migrates else {})
        for when, start in starts.items():
            delay = before + start if start else 0
            free, balanced, unbalanced = bench.medians(
                partial(run_slowed, store, even, 3600),
                partial(run_slowed, store, arguments, delay),
                partial(run_slowed, store, even, delay),
            )
            ideal = start + (free - start) * 2 / 1.5
            detail = f"{balanced:.2f} s; ideal {ideal:.2f} s, even split {unbalanced:.2f} s"
            yield Ratio(
                f"over the ideal split, {workload.solver} slowed {when}",
                balanced / ideal,
                "at most",
                1.15,
                detail,
            )
