"""Zone-cycles a second and bytes a zone on Sedov's blast.

The peer is LULESH 2.0, serial, built with `-O3 -march=native`.
"""

import os
import re
import subprocess
from collections.abc import Iterator
from functools import partial

from benchmarks.bench import Bench, BenchError, NoPeerError, Ratio, Report
from benchmarks.limits import share_of_peak

# As `hydro_lagrange` declares them.
FLOPS_PER_ZONE = 1300
# LULESH frees its temporaries in every cycle. With these it keeps the pages, and is at its fastest.
NO_TRIMMING = {"MALLOC_TRIM_THRESHOLD_": str(2**40), "MALLOC_MMAP_MAX_": "0", "OMP_NUM_THREADS": "1"}


def sizes(bench: Bench) -> list[tuple[int, int]]:
    """Zones along an edge, and cycles."""
    return [(16, 20)] if bench.quick else [(45, 120), (90, 20)]


def sedov(bench: Bench, side: int, cycles: int, cores: int, mesh: str = "lagrangian") -> Report:
    problem = ("--example", "sedov", "--zones", side, "--mesh", mesh, "--max-cycles", cycles)
    report = bench.triga("hydro", *problem, cores=bench.cores[:cores])
    if not abs(report["result"]["energy_change"]) < 1e-10:
        raise BenchError(f"the energy changed by {report['result']['energy_change']} on {side}^3 zones")
    return report


def rate(bench: Bench, side: int, cycles: int, cores: int) -> float:
    report = sedov(bench, side, cycles, cores)
    return float(report["result"]["zones"] * report["result"]["cycles"] / report["seconds"]["compute"])


def lulesh_rate(bench: Bench, side: int, cycles: int) -> float:
    command = [
        "taskset",
        "--cpu-list",
        bench.cores[0],
        bench.lulesh,
        "-s",
        side,
        "-i",
        cycles,
        "-r",
        1,
        "-c",
        0,
    ]
    words = list(map(str, command))
    run = subprocess.run(words, env=os.environ | NO_TRIMMING, capture_output=True, text=True, check=False)
    grind = re.search(r"Grind time \(us/z/c\)\s*=\s*(\S+)", run.stdout)
    if run.returncode != 0 or not grind:
        raise BenchError(f"{' '.join(words)} gave no grind time: {run.stderr.strip()}")
    return 1e6 / float(grind[1])


def beside_lulesh(bench: Bench) -> Iterator[Ratio]:
    """The Lagrangian Sedov blast on one core, against LULESH."""
    if bench.lulesh is None:
        raise NoPeerError("there is no LULESH to compare with; give the path of its binary with --lulesh")
    for side, cycles in sizes(bench):
        ours, theirs = bench.medians(
            partial(rate, bench, side, cycles, 1), partial(lulesh_rate, bench, side, cycles)
        )
        detail = f"{ours / 1e6:.1f} against {theirs / 1e6:.2f} million zone-cycles/s"
        limit = share_of_peak(bench, ours * FLOPS_PER_ZONE, 1)
        yield Ratio(f"rate over LULESH's, {side}^3", ours / theirs, "at least", 2, detail, limit)


def cores(bench: Bench) -> Iterator[Ratio]:
    """The Lagrangian Sedov blast on two cores against one."""
    if len(bench.cores) < 2:
        raise BenchError("this needs two cores")
    for side, cycles in sizes(bench):
        one, two = bench.medians(*(partial(rate, bench, side, 2 * cycles, count) for count in (1, 2)))
        detail = f"{two / 1e6:.1f} against {one / 1e6:.1f} million zone-cycles/s"
        yield Ratio(f"two cores over one, {side}^3", two / one, "at least", 1.8, detail)


def memory(bench: Bench) -> Iterator[Ratio]:
    """Peak resident memory of the whole process, for each zone and against the number of cycles."""

    def peak(side: int, cycles: int, mesh: str = "lagrangian") -> int:
        report = sedov(bench, side, cycles, min(len(bench.cores), 2), mesh)
        if report["result"]["cycles"] != cycles:
            raise BenchError(f"the blast on {side}^3 zones ended before cycle {cycles}")
        return int(report["peak_memory_bytes"][0])

    sides = [side for side, _ in sizes(bench)]
    for side, mesh in [
        *((side, "lagrangian") for side in sides),
        (sides[-1], "ale"),
        (sides[-1], "eulerian"),
    ]:
        size = peak(side, 4, mesh)
        yield Ratio(
            f"bytes a zone, {mesh}, {side}^3", size / side**3, "at most", 600, f"{size / 2**20:.0f} MiB"
        )
    counts = (5, 50) if bench.quick else (24, 240)
    few, many = (peak(sides[0], cycles) for cycles in counts)
    detail = f"{many / 2**20:.1f} MiB against {few / 2**20:.1f} MiB"
    yield Ratio(f"peak at {counts[1]} cycles over {counts[0]}", many / few, "at most", 1.05, detail)
