"""From .npy files to an .npy file."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench, BenchError, Ratio, Report
from benchmarks.gemm.setting import check_product, fresh_output, matrix_file, peer, triga
from benchmarks.limits import share_of_peak

MIB = 2**20


def size_of(bench: Bench) -> int:
    return 1000 if bench.quick else 6000


def inputs(bench: Bench) -> list[Path]:
    return [matrix_file(bench, size_of(bench), seed, "npy") for seed in (1, 2)]


def multiply(bench: Bench, *flags: object) -> Report:
    (a, b), output = inputs(bench), fresh_output(bench, "npy")
    report = triga(bench, "gemm", a, b, "-o", output, *flags)
    check_product(a, b, output)
    return report


def compute(bench: Bench) -> Iterator[Ratio]:
    """The compute rate in memory, against one call of OpenBLAS."""
    gigaflop = 2e-9 * size_of(bench) ** 3
    ours, theirs = bench.medians(
        lambda: multiply(bench)["result"]["gflops"], lambda: gigaflop / peer(bench, "dgemm", *inputs(bench))
    )
    detail, limit = (
        f"{ours:.1f} against {theirs:.1f} Gflop/s",
        share_of_peak(bench, 1e9 * ours, len(bench.cores)),
    )
    yield Ratio("rate over one dgemm call", ours / theirs, "at least", 0.95, detail, limit)


def out_of_core(bench: Bench) -> Iterator[Ratio]:
    """The whole command with an eighth of the three matrices as its budget, against having all of memory."""
    budget = 3 * size_of(bench) ** 2
    reports: list[Report] = []

    def within_budget() -> float:
        reports.append(multiply(bench, "--memory", budget))
        if reports[-1]["result"]["passes"] < 2:
            raise BenchError("the product took one pass, so the budget did not bind")
        return float(reports[-1]["wall"])

    short, ample = bench.medians(within_budget, lambda: multiply(bench)["wall"])
    detail = f"{short:.2f} s in {reports[0]['result']['passes']} passes against {ample:.2f} s"
    limit = share_of_peak(bench, 2 * size_of(bench) ** 3 / short, len(bench.cores))
    yield Ratio("speed over that in memory", ample / short, "at least", 0.85, detail, limit)
    peak = max(report["peak_memory_bytes"][0] for report in reports)
    detail = f"{peak / MIB:.0f} MiB on a budget of {budget / MIB:.0f} MiB"
    yield Ratio("peak over budget + 150 MiB", peak / (budget + 150 * MIB), "at most", 1, detail)
