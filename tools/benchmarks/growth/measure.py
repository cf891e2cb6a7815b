"""Runs a job at two sizes."""

import statistics
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.bench import Bench, Ratio, Row

# Writes the input of a job of about so many items into a folder, and returns the arguments that run it.
Job = Callable[[Path, int], list[object]]
GROWTH = 10
# Caches and the timer's noise need this much room.
SLACK = 1.25


def costs(bench: Bench, job: Job, items: int) -> tuple[float, float]:
    """Median seconds of the whole command, and peak bytes."""
    with tempfile.TemporaryDirectory(dir=bench.scratch) as folder:
        arguments = job(Path(folder), items)
        reports = [bench.triga(*arguments) for _ in range(bench.repeats)]
    seconds = statistics.median(report["seconds"]["total"] for report in reports)
    return seconds, max(report["peak_memory_bytes"][0] for report in reports)


def growth(start: float, small: float, large: float) -> float:
    """Of a cost, over that of the job. The cost of starting would hide any growth, so it is left out."""
    return (large - start) / max(small - start, small / 2) / GROWTH


def row_of(solver: str, *jobs: Job) -> Row:
    def row(bench: Bench) -> Iterator[Ratio]:
        items = 10_000 if bench.quick else 100_000
        for job in jobs:
            (start, base), (short, small), (long, large) = (
                costs(bench, job, size) for size in (100, items, GROWTH * items)
            )
            name = job.__name__.replace("_", " ")
            detail = f"{short:.2f} s, then {long:.2f} s; {start:.2f} s to start"
            yield Ratio(f"{name}: time over job", growth(start, short, long), "at most", SLACK, detail)
            detail = f"{small / 2**20:.0f} MiB, then {large / 2**20:.0f} MiB; {base / 2**20:.0f} MiB to start"
            yield Ratio(f"{name}: memory over job", growth(base, small, large), "at most", SLACK, detail)

    row.__doc__ = f"`triga {solver}` from file to file: growth at ten times the size, over ten."
    return row
