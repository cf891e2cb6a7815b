"""What the cores can do at most, measured without Triga, by C programs that are compiled for the processor.

One reads an array as large as the model, in the best of 1 to 16 streams a thread. The other runs independent
fused multiply-adds.
"""

import os
import subprocess
from pathlib import Path

from benchmarks.bench import Bench


def compiled(bench: Bench, name: str) -> Path:
    program, source = bench.scratch / name, Path(__file__).with_name(f"{name}.c")
    compiler = os.environ.get("CC", "cc")
    subprocess.run([compiler, "-O3", "-march=native", "-fopenmp", source, "-o", program], check=True)
    return program


def read_bandwidth(bench: Bench, size: int, cores: list[int] | None = None) -> float:
    """Bytes a second over an array of `size` bytes, with a thread on each core."""
    cores = cores or bench.cores
    threads = ["env", "OMP_PROC_BIND=true", f"OMP_NUM_THREADS={len(cores)}"]
    return float(bench.run([*threads, compiled(bench, "read_bandwidth"), size], cores)["bytes_per_second"])


def share_of_bandwidth(bytes_per_second: float, bandwidth: float) -> str:
    return f"{bytes_per_second / bandwidth:.0%} of {bandwidth / 1e9:.0f} GB/s"


def share_of_peak(bench: Bench, flops_per_second: float, cores: int) -> str:
    """Of fused multiply-adds that count as two, at the rate of one core alone."""
    peak = cores * bench.run([compiled(bench, "peak_flops")], bench.cores[:1])["flops_per_second"]
    return f"{flops_per_second / peak:.0%} of {peak / 1e9:.0f} Gflop/s"
