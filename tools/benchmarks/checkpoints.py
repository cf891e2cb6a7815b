"""What checkpoints add to the time of a whole command.

A run of about ten seconds saves every five, which is at least six times as often as by default. All solvers
but `gemm` also save at the end.
"""

import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from benchmarks.bench import Bench, BenchError, Ratio, Row

INTERVAL_SECONDS = 5
# A solver's arguments, and those for --quick.
RUNS = {
    "mdp": (
        "--example random --states 1000000 --horizon 300",
        "--example random --states 50000 --horizon 600",
    ),
    "advect": (
        "--example waves --cells 2048,2048 --steps 1200",
        "--example waves --cells 512,512 --steps 2000",
    ),
    "hydro": ("--example sedov --zones 84", "--example sedov --zones 40"),
    "gemm": ("--example 7500", "--example 3500"),
}


def seconds(bench: Bench, *arguments: object) -> float:
    return float(bench.triga(*arguments)["seconds"]["total"])


def with_checkpoints(bench: Bench, arguments: list[object], interval: float) -> tuple[float, int]:
    """Seconds, and checkpoints saved before the end. A run removes old ones, so they are counted live."""
    with tempfile.TemporaryDirectory(dir=bench.scratch) as name, ThreadPoolExecutor(1) as pool:
        run = pool.submit(seconds, bench, *arguments, "--checkpoint", name, "--checkpoint-every", interval)
        saved: set[Path] = set()
        running = True
        while running:
            running = bool(wait([run], timeout=0.1).not_done)
            saved.update(path for path in Path(name).iterdir() if path.suffix in (".manifest", ".ckpt"))
        return run.result(), len(saved) - (arguments[0] != "gemm")


def row_of(solver: str) -> Row:
    def row(bench: Bench) -> Iterator[Ratio]:
        output = ["-o", bench.scratch / "product.npy"] if solver == "gemm" else []
        arguments: list[object] = [solver, *RUNS[solver][bench.quick].split(), *output]
        plain_runs: list[float] = []
        counts: list[int] = []

        def plain() -> float:
            plain_runs.append(seconds(bench, *arguments))
            return plain_runs[-1]

        def interval() -> float:
            """A faster machine saves more often, so that its run still spans two intervals."""
            return min(INTERVAL_SECONDS, plain_runs[0] / 2.2)

        def saving() -> float:
            total, count = with_checkpoints(bench, arguments, interval())
            if count < 1:
                raise BenchError(f"{solver} saved no checkpoint before its end, at {total:.1f} s")
            counts.append(count)
            return total

        without, kept = bench.medians(plain, saving)
        detail = f"{kept:.1f} against {without:.1f} s; {min(counts)} saved midway, every {interval():.2g} s"
        yield Ratio("time with checkpoints over without", kept / without, "at most", 1.03, detail)

    row.__doc__ = f"`triga {solver}` with a checkpoint every five seconds, against the same with none."
    return row


ROWS: dict[str, Row] = {f"cost-{solver}": row_of(solver) for solver in RUNS}
