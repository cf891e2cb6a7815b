"""CHOLMOD, UMFPACK and MUMPS, each in a process of its own on the system's OpenBLAS, as Triga is."""

import os
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.bench import Bench, BenchError
from benchmarks.solve.systems import Run, System

LIBRARIES = {"CHOLMOD": ["-lcholmod"], "UMFPACK": ["-lumfpack"], "MUMPS": ["-ldmumps_seq", "-lmetis"]}
ORDERINGS = {
    "CHOLMOD": ["metis", "nesdis", "amd"],
    "UMFPACK": ["metis", "amd", "amd-symmetric", "amd-columns"],
    "MUMPS": ["metis", "scotch", "pord", "amd"],
}


def blas_kernels() -> list[str]:
    """Those that Triga chooses. Left alone, an old OpenBLAS takes slow ones on a new processor."""
    processor = Path("/proc/cpuinfo").read_text()
    if "OPENBLAS_CORETYPE" in os.environ or " avx2" not in processor:
        return []
    with_avx2 = "Zen" if "AuthenticAMD" in processor else "Haswell"
    return [f"OPENBLAS_CORETYPE={'SkylakeX' if ' avx512bw' in processor else with_avx2}"]


@dataclass(frozen=True)
class Peer:
    name: str
    ordering: str
    blas_threads: int
    # CHOLMOD's own loops ask for four threads, which can cost more than they gain.
    loop_threads: int = 1

    def __str__(self) -> str:
        return (
            f"{self.name} ({self.ordering}, {self.blas_threads} BLAS thread{'s' * (self.blas_threads > 1)})"
        )

    def run(self, bench: Bench, system: System, cores: list[int], cap_seconds: float = 600) -> Run:
        program = bench.scratch / self.name.lower()
        source = Path(__file__).with_name("peer.c")
        if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
            compiler = [os.environ.get("CC", "cc"), "-O2", f"-D{self.name}", str(source), "-o", str(program)]
            if subprocess.run([*compiler, *LIBRARIES[self.name], "-lm"], check=False).returncode != 0:
                raise BenchError(f"{self.name} cannot be linked")
        threads = [f"OPENBLAS_NUM_THREADS={self.blas_threads}", f"OMP_THREAD_LIMIT={self.loop_threads}"]
        report = bench.run(
            ["timeout", cap_seconds, "env", *threads, *blas_kernels(), program, system.binary, self.ordering],
            cores,
        )
        if not report["residual"] <= 1e-9 * abs(system.matrix).max():
            raise BenchError(f"{self} leaves a residual of {report['residual']:.1e} on {system.name}")
        return Run(report["seconds"], report["peak_bytes"])


def fastest(bench: Bench, name: str, system: System, cores: list[int]) -> Peer:
    """Tries every ordering, and then the best one with fewer or more threads."""
    times: dict[Peer, float] = {}

    def attempt(peer: Peer) -> None:
        best = min(times.values(), default=300)
        try:
            runs = 3 if system.matrix.shape[0] < 20_000 else 2
            times[peer] = min(peer.run(bench, system, cores, 1.3 * best + 0.3).seconds for _ in range(runs))
        except BenchError:
            if not times:
                raise

    for ordering in ORDERINGS[name]:
        attempt(Peer(name, ordering, len(cores)))
    ordering = min(times, key=times.__getitem__).ordering
    if len(cores) > 1:
        attempt(Peer(name, ordering, 1))
        if name == "CHOLMOD":
            attempt(Peer(name, ordering, len(cores), len(cores)))
    return min(times, key=times.__getitem__)


def for_larger(peer: Peer) -> Peer:
    """Minimum degree may win on a small cube, and is far behind nested dissection on a large one."""
    return replace(peer, ordering="metis") if peer.ordering.startswith("amd") else peer
