"""What AVX-512 gains over AVX2, on a processor that has both.

`TRIGA_SIMD` also narrows OpenBLAS's kernel. A solver that waits for memory gains nothing, so the target is
only that the wider instructions do no harm.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, BenchError, NoPeerError, Ratio, Row
from benchmarks.models.workloads import WORKLOADS, Workload

MORE_WORKLOADS = {
    "mdp, sparse": Workload(
        "mdp", lambda scale: f"--example random --states 100000 --horizon {round(60 * scale)}"
    ),
    "advect, non-oscillatory": Workload(
        "advect",
        lambda scale: f"--example waves --cells 2048,1024 --nonoscillatory --steps {round(60 * scale)}",
    ),
    "advect, 3D": Workload(
        "advect", lambda scale: f"--example waves --cells 256,128,64 --steps {round(40 * scale)}"
    ),
    "hydro, ALE": Workload(
        "hydro", lambda scale: f"--example sedov --zones 48 --mesh ale --max-cycles {round(20 * scale)}"
    ),
}


def seconds(bench: Bench, workload: Workload, instructions: str) -> float:
    command = ["env", f"TRIGA_SIMD={instructions}", bench.program, *workload.arguments(bench)]
    report = bench.run([*command, "--devices", "cpu", "--cpus", 1, "--json"], bench.cores[:1])
    return float(report["seconds"]["compute"])


def avx512(bench: Bench) -> Iterator[Ratio]:
    """Each solver on one core with AVX-512, against itself with AVX2."""
    if " avx512bw" not in Path("/proc/cpuinfo").read_text():
        raise NoPeerError("this processor has no AVX-512")
    # Two runs with the same instructions would meet the target.
    for wanted in ("avx512", "avx2"):
        devices = bench.run(["env", f"TRIGA_SIMD={wanted}", bench.program, "devices", "--json"])
        if (used := devices["result"]["ranks"][0]["instruction_set"]) != wanted:
            raise BenchError(f"with TRIGA_SIMD={wanted}, Triga uses {used}")
    workloads = {workload.solver: workload for workload in WORKLOADS} | MORE_WORKLOADS
    for name, workload in sorted(workloads.items()):
        wide, narrow = bench.medians(
            *(partial(seconds, bench, workload, each) for each in ("avx512", "avx2"))
        )
        yield Ratio(
            f"speed over AVX2, {name}",
            narrow / wide,
            "at least",
            0.95,
            f"{wide:.2f} s against {narrow:.2f} s",
        )


ROWS: dict[str, Row] = {"avx512": avx512}
