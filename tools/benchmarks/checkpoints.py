"""What checkpoints add to the time of a run."""

import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, Ratio, Row


def runs(bench: Bench) -> dict[str, str]:
    if bench.quick:
        return {"hydro": "hydro --example sedov --zones 12 --max-cycles 100"}
    return {
        "mdp": "mdp --example random --states 1000000 --horizon 300",
        "advect": "advect --example waves --cells 2048,2048 --steps 1200",
        "hydro": "hydro --example sedov --zones 64 --max-cycles 800",
        "gemm": f"gemm --example 7500 -o {bench.scratch / 'product.npy'}",
    }


def seconds(bench: Bench, run: str, interval: float | None) -> float:
    folder = Path(tempfile.mkdtemp(dir=bench.scratch))
    flags = ("--checkpoint", folder, "--checkpoint-every", interval) if interval else ()
    try:
        return float(bench.triga(*run.split(), *flags)["seconds"]["total"])
    finally:
        shutil.rmtree(folder)


def cost(bench: Bench) -> Iterator[Ratio]:
    """The whole command with a checkpoint every five seconds, twelve times the usual, and with none."""
    for name, run in runs(bench).items():
        kept, plain = bench.medians(partial(seconds, bench, run, 5), partial(seconds, bench, run, None))
        detail = f"{kept:.1f} s against {plain:.1f} s"
        yield Ratio(f"time with checkpoints over without, {name}", kept / plain, "at most", 1.03, detail)


ROWS: dict[str, Row] = {"cost": cost}
