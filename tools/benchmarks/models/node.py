"""What the models do within one rank.

These runs last a second, so they feel a busy machine most, and a calibration in a busy spell also spoils the
predictions that follow it.
"""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from benchmarks.bench import Bench, Ratio
from benchmarks.models.workloads import WORKLOADS, Store

ONE_CORE = ("--devices", "cpu", "--cpus", 1)
# Unless the scheduler is named, `solve` does not start PoCL beside a core.
BOTH = ("--devices", "cpu,opencl", "--cpus", 1, "--sched", "dmdas")
# PoCL gets this much less work, from which its rate follows.
SLOWNESS = 16


def hybrid(bench: Bench) -> Iterator[Ratio]:
    """One CPU worker and one PoCL worker, against each alone, over three times the rounds."""
    store = Store.calibrated(bench, "cpu,opencl")
    # The targets leave a margin of 5%, which is less than runs of a second vary by.
    bench = bench if bench.quick else replace(bench, repeats=3 * bench.repeats)
    for workload in WORKLOADS:
        arguments = workload.arguments(bench)
        core, both, opencl = bench.medians(
            partial(store.seconds, *arguments, *ONE_CORE),
            partial(store.seconds, *arguments, *BOTH),
            partial(store.seconds, *workload.arguments(bench, 1 / SLOWNESS), "--devices", "opencl"),
        )
        opencl *= SLOWNESS
        detail = f"core {core:.2f} s, PoCL {opencl:.1f} s, both {both:.2f} s"
        yield Ratio(
            f"both over the faster, {workload.solver}", both / min(core, opencl), "at most", 1.05, detail
        )
        if workload.solver in ("advect", "hydro", "gemm"):
            share = 1 / both / (1 / core + 1 / opencl)
            # The core alone has most of the sum, so PoCL must also add half of its own rate.
            target = max(0.85, float((1 / core + 0.5 / opencl) / (1 / core + 1 / opencl)))
            yield Ratio(f"of the two rates added, {workload.solver}", share, "at least", target, detail)


def first_run(bench: Bench) -> Iterator[Ratio]:
    """A core and PoCL with no models, against the same calibrated. The kernels are compiled already."""
    store = Store.calibrated(bench, "cpu,opencl")
    blank = Store(bench, bench.scratch / "blank")
    shutil.copytree(store.folder, blank.folder, dirs_exist_ok=True)

    def without_models(*arguments: object) -> float:
        shutil.rmtree(blank.folder / "models")
        return blank.seconds(*arguments)

    for workload in WORKLOADS:
        arguments = [*workload.arguments(bench), *BOTH]
        first, later = bench.medians(partial(without_models, *arguments), partial(store.seconds, *arguments))
        detail = f"{first:.2f} against {later:.2f} s"
        yield Ratio(f"first run over calibrated, {workload.solver}", first / later, "at most", 1.3, detail)


def policy(bench: Bench) -> Iterator[Ratio]:
    """The default scheduler against the best that `triga compare` finds, on all cores."""
    store = Store.calibrated(bench, "cpu")
    policies = ("--sched", "default,eager,dmda,dmdas,heteroprio", "--repeat", bench.repeats)
    for workload in WORKLOADS:
        result = store.run("compare", *policies, "--", *workload.arguments(bench))["result"]
        default, best = result["runs"][0], result["best"]
        detail = f"{best['scheduler']}: {best['median_seconds']:.2f} s; spread {default['spread']:.0%}"
        ratio = default["median_seconds"] / best["median_seconds"]
        yield Ratio(f"default policy over the best, {workload.solver}", ratio, "at most", 1.05, detail)


def prediction(bench: Bench) -> Iterator[Ratio]:
    """`--dry-run` and `simulate` against real runs on all cores, with only the calibration to go on."""
    for workload in WORKLOADS:
        store = Store.calibrated(bench, "cpu")
        arguments = [*workload.arguments(bench, 2), "--devices", "cpu"]
        forecasts = {
            "dry run": store.run(*arguments, "--dry-run"),
            "simulation": store.run("simulate", "--", *arguments),
        }
        (real,) = bench.medians(partial(store.seconds, *arguments))
        for name, report in forecasts.items():
            predicted = report["result"]["predicted_seconds"]
            detail = f"{predicted:.2f} against {real:.2f} s"
            yield Ratio(
                f"error of the {name}, {workload.solver}", abs(predicted / real - 1), "at most", 0.15, detail
            )
