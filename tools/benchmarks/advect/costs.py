"""How MPDATA's time and memory change with the cores, the devices, the size and the steps."""

from collections.abc import Iterator
from functools import partial

from benchmarks.advect.cases import LARGE, SMALL, SOLID, Case, seconds_of
from benchmarks.bench import Bench, BenchError, Ratio

MIB = 2**20
# PoCL would take minutes, so it runs one in so many steps.
OPENCL_SAMPLE = 10


def cores(bench: Bench) -> Iterator[Ratio]:
    """MPDATA on two cores against one."""
    if len(bench.cores) < 2:
        raise BenchError("this needs two cores")
    for case in (
        Case.of(bench, shape, limited) for shape in (SMALL, LARGE, SOLID) for limited in (False, True)
    ):
        one, two = bench.medians(*(partial(case.rate, bench, bench.cores[:count]) for count in (1, 2)))
        detail = f"{two / 1e6:.0f} against {one / 1e6:.0f} million cells/s"
        yield Ratio(f"two cores over one, {case}", two / one, "at least", 1.8, detail)


def size(bench: Bench) -> Iterator[Ratio]:
    """Time per cell on a grid far beyond the caches, against one near their size."""
    for limited in (False, True):
        cases = [Case.of(bench, shape, limited) for shape in (SMALL, LARGE)]
        small, large = bench.medians(*(partial(case.rate, bench) for case in cases))
        detail = f"{1e9 / large:.2f} against {1e9 / small:.2f} ns"
        yield Ratio(f"time per cell, {cases[1]} over {cases[0]}", small / large, "at most", 1.15, detail)


def memory(bench: Bench) -> Iterator[Ratio]:
    """Peak resident memory, against the fields' size and against the number of steps."""

    def peak_mib(case: Case, steps: int) -> float:
        output = bench.scratch / "advected.npz"
        report = bench.triga(*case.arguments(bench, steps), "-o", output)
        output.unlink()
        return float(report["peak_memory_bytes"][0] / MIB)

    for case in (Case.of(bench, shape, nonoscillatory=True) for shape in (LARGE, SOLID)):
        peak, fields = peak_mib(case, 8), (len(case.shape) + 2) * case.cells * 8 / MIB
        detail = f"{peak:.0f} MiB for {fields:.0f} MiB of inputs and a second tracer"
        yield Ratio(
            f"peak over 1.3 x fields + 200 MiB, {case}", peak / (1.3 * fields + 200), "at most", 1, detail
        )
    few, many = (peak_mib(Case((128, 128)), steps) for steps in (2000, 20_000))
    yield Ratio(
        "peak at 20,000 steps over 2,000",
        many / few,
        "at most",
        1.05,
        f"{many:.1f} MiB against {few:.1f} MiB",
    )


def devices(bench: Bench) -> Iterator[Ratio]:
    """100 steps on one core, all cores, OpenCL, and both; a device must not slow the cores beside it."""
    for side in (1024, 2048, 3072, 4096):
        case = Case.of(bench, (side, side))
        yield on_each_device(bench, case, 20 if bench.quick else 100)


def on_each_device(bench: Bench, case: Case, steps: int) -> Ratio:
    arguments = case.arguments(bench, steps)

    def run_on(kinds: str, command: list[object]) -> tuple[float, int]:
        report = bench.run([bench.program, *command, "--devices", kinds, "--json"])
        return seconds_of(report), sum(worker["kind"] == "cpu" for worker in report["workers"])

    def run_on_cores(count: int) -> float:
        return seconds_of(bench.triga(*arguments, cores=bench.cores[:count]))

    # Compiles the kernels, and gives the models their first timings.
    _, hybrid_cores = run_on("cpu,opencl", case.arguments(bench, 8))
    opencl = OPENCL_SAMPLE * run_on("opencl", case.arguments(bench, steps // OPENCL_SAMPLE))[0]
    counts = sorted({1, hybrid_cores, len(bench.cores)})
    hybrid, *plain = bench.medians(
        lambda: run_on("cpu,opencl", arguments)[0], *(partial(run_on_cores, count) for count in counts)
    )
    on_cores = dict(zip(counts, plain, strict=True))
    detail = (
        f"one core {on_cores[1]:.2f} s, all {on_cores[len(bench.cores)]:.2f} s, OpenCL {opencl:.2f} s, "
        f"OpenCL and {hybrid_cores} cores {hybrid:.2f} s"
    )
    return Ratio(
        f"hybrid time over its cores', {case}", hybrid / on_cores[hybrid_cores], "at most", 1.05, detail
    )
