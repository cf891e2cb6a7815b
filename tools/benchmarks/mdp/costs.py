"""What the runtime costs beside the kernels: time between tasks, start-up and memory."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, Ratio
from benchmarks.mdp import models
from benchmarks.mdp.sweeps import SWEEPS

MIB = 2**20


def large_models(bench: Bench) -> dict[str, Path]:
    return {"dense": models.dense(bench), "sparse": models.random(bench)}


def share_outside_kernels(bench: Bench, model: Path) -> float:
    report = bench.triga("mdp", model, "--horizon", SWEEPS)
    busy = sum(worker["busy_seconds"] for worker in report["workers"])
    return float(1 - busy / (len(report["workers"]) * report["seconds"]["compute"]))


def overhead(bench: Bench) -> Iterator[Ratio]:
    """The share of the workers' time that goes to chunking, scheduling and transfers."""
    for name, model in large_models(bench).items():
        (share,) = bench.medians(partial(share_outside_kernels, bench, model))
        yield Ratio(f"share outside kernels, {name}", share, "at most", 0.05, f"{SWEEPS} sweeps")


def start(bench: Bench) -> Iterator[Ratio]:
    """The whole command on a three-state model, warm, with the default devices."""
    model = models.dense(bench, states=3)

    def whole_command() -> float:
        begin = time.perf_counter()
        bench.run([bench.program, "mdp", model, "--discount", 0.9, "--json"])
        return time.perf_counter() - begin

    whole_command()
    (seconds,) = bench.medians(whole_command)
    yield Ratio("time over 0.2 s", seconds / 0.2, "at most", 1, f"{seconds * 1e3:.0f} ms")


def peak_mib(bench: Bench, model: Path, sweeps: int) -> float:
    return float(bench.triga("mdp", model, "--horizon", sweeps)["peak_memory_bytes"][0] / MIB)


def memory(bench: Bench) -> Iterator[Ratio]:
    """Peak resident memory, against the model's size and against the number of sweeps."""
    for name, model in large_models(bench).items():
        # The file is not compressed, so its size is that of the model's arrays.
        peak, size = peak_mib(bench, model, 5), model.stat().st_size / MIB
        detail = f"{peak:.0f} MiB for a model of {size:.0f} MiB"
        yield Ratio(
            f"peak over 1.3 x model + 200 MiB, {name}", peak / (1.3 * size + 200), "at most", 1, detail
        )
    model = models.random(bench, 1000 if bench.quick else 20_000)
    few, many = peak_mib(bench, model, 100), peak_mib(bench, model, 10_000)
    detail = f"{many:.1f} MiB against {few:.1f} MiB"
    yield Ratio("peak at 10,000 sweeps over 100", many / few, "at most", 1.05, detail)
