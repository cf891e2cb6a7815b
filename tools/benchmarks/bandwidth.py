"""The rate at which the cores can read memory, measured without Triga."""

import os
import subprocess
from pathlib import Path

from benchmarks.bench import Bench


def read_bandwidth(bench: Bench, size: int) -> float:
    """Bytes a second over an array of `size` bytes, with a thread on each core."""
    program = bench.scratch / "read_bandwidth"
    source = Path(__file__).with_name("read_bandwidth.c")
    subprocess.run(
        [os.environ.get("CC", "cc"), "-O3", "-march=native", "-fopenmp", source, "-o", program], check=True
    )
    return float(bench.run(["env", "OMP_PROC_BIND=true", program, size])["bytes_per_second"])
