"""Matrix Market files."""

from collections.abc import Iterator

import numpy as np

from benchmarks.bench import Bench, BenchError, Ratio
from benchmarks.gemm.setting import check_product, fresh_output, load, matrix_file, peer, triga


def size_of(bench: Bench) -> int:
    return 500 if bench.quick else 4000


def conversions(bench: Bench) -> Iterator[Ratio]:
    """The read or write time of `triga convert`, against fast_matrix_market to and from memory."""
    text, binary = (matrix_file(bench, size_of(bench), 1, extension) for extension in ("mtx", "npy"))
    wholes: dict[str, list[float]] = {"read": [], "write": []}

    def convert(phase: str) -> float:
        source, output = (
            (text, fresh_output(bench, "npy")) if phase == "read" else (binary, fresh_output(bench, "mtx"))
        )
        report = triga(bench, "convert", source, output)
        if not np.array_equal(load(output), load(binary)):
            raise BenchError("Triga's conversion changed the numbers")
        wholes[phase].append(report["wall"])
        return float(report["seconds"][phase])

    def ratio(name: str, phase: str, ours: float, theirs: float) -> Ratio:
        detail = f"{ours:.2f} s (whole command {np.median(wholes[phase]):.2f} s) against {theirs:.2f} s"
        return Ratio(f"{name} speed over fast_matrix_market", theirs / ours, "at least", 1, detail)

    yield ratio(
        "parsing", "read", *bench.medians(lambda: convert("read"), lambda: peer(bench, "parse", text))
    )
    times = bench.medians(
        lambda: convert("write"), lambda: peer(bench, "write", binary, fresh_output(bench, "mtx"))
    )
    yield ratio("formatting", "write", *times)


def whole_command(bench: Bench) -> Iterator[Ratio]:
    """From text to text, against SciPy's mmread, @ and mmwrite."""
    a, b = (matrix_file(bench, size_of(bench), seed, "mtx") for seed in (1, 2))

    def multiply() -> float:
        output = fresh_output(bench, "mtx")
        seconds = float(triga(bench, "gemm", a, b, "-o", output)["wall"])
        check_product(a, b, output)
        return seconds

    ours, theirs = bench.medians(multiply, lambda: peer(bench, "scipy", a, b, fresh_output(bench, "mtx")))
    yield Ratio("speed over SciPy", theirs / ours, "at least", 1.2, f"{ours:.2f} s against {theirs:.2f} s")
