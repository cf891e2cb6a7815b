"""The matrices, and the two sides on the same BLAS kernel."""

import os
import sys
import time
from pathlib import Path

import fast_matrix_market
import numpy as np
from numpy.typing import NDArray

from benchmarks.bench import Bench, BenchError, Report

Matrix = NDArray[np.float64]


def kernel() -> list[object]:
    """Starts a command with the kernel that suits this processor, which an older OpenBLAS may not know."""
    processor = Path("/proc/cpuinfo").read_text()
    with_avx2 = "Zen" if "AuthenticAMD" in processor else "Haswell"
    best = "SkylakeX" if " avx512vl" in processor else with_avx2 if " avx2" in processor else None
    name = os.environ.get("OPENBLAS_CORETYPE", best)
    return ["env", f"OPENBLAS_CORETYPE={name}"] if name else []


def triga(bench: Bench, *arguments: object) -> Report:
    """Adds the time of the whole command, as `wall`."""
    start = time.perf_counter()
    report = bench.run(
        [*kernel(), bench.program, *arguments, "--devices", "cpu", "--cpus", len(bench.cores), "--json"]
    )
    return report | {"wall": time.perf_counter() - start}


def peer(bench: Bench, name: str, *files: Path) -> float:
    return float(
        bench.run([*kernel(), sys.executable, "-m", "benchmarks.gemm.peers", name, *files])["seconds"]
    )


def matrix_file(bench: Bench, size: int, seed: int, extension: str) -> Path:
    path = bench.scratch / f"matrix-{size}-{seed}.{extension}"
    if not path.exists():
        matrix = np.random.default_rng(seed).standard_normal((size, size))
        partial = path.with_stem("partial")
        if extension == "npy":
            np.save(partial, matrix)
        else:
            fast_matrix_market.mmwrite(partial, matrix)
        partial.rename(path)
    return path


def fresh_output(bench: Bench, extension: str) -> Path:
    """Neither side pays for removing an earlier result, or for the disk catching up with one."""
    path = bench.scratch / f"result.{extension}"
    path.unlink(missing_ok=True)
    os.sync()
    return path


def load(path: Path) -> Matrix:
    return np.asarray(np.load(path) if path.suffix == ".npy" else fast_matrix_market.mmread(path))


def check_product(a_path: Path, b_path: Path, c_path: Path) -> None:
    """On a random vector, which any wrong element shows in."""
    a, b, c = load(a_path), load(b_path), load(c_path)
    x = np.random.default_rng(0).uniform(1, 2, len(a))
    expected = a @ (b @ x)
    if not np.abs(c @ x - expected).max() <= 1e-12 * np.abs(expected).max():
        raise BenchError("Triga's product is wrong")
