"""Whether one thread could keep 128 cores busy. Nothing here has run on such a node."""

from collections.abc import Iterator

from benchmarks.bench import Bench, Ratio
from benchmarks.models.workloads import Store

CORES = 128
# With the tiles that 64 to 128 cores would get.
FED = [
    "hydro --example sedov --zones 90 --max-cycles 25 --tile-size 1M",
    "advect --example waves --cells 256,256,256 --steps 15 --tile-size 6M",
    "mdp --example maze --states 1000000 --horizon 60 --tile-size 2M",
]
SPED_UP = {
    "advect 2000x2000": "advect --example waves --cells 2000,2000 --steps 200",
    "advect 256^3": "advect --example waves --cells 256,256,256 --steps 50",
    "hydro 90^3": "hydro --example sedov --zones 90 --max-cycles 50",
    "mdp": "mdp --example maze --states 1000000 --horizon 600",
    "gemm": "gemm --example 8192",
}
QUICK = "advect --example waves --cells 512,512 --steps 20"


def feeding(bench: Bench) -> Iterator[Ratio]:
    """One worker's busy time over `seconds.submit`: the cores that the submitting thread could feed."""
    for run in [QUICK] if bench.quick else FED:

        def cores_fed(run: str = run) -> float:
            report = bench.run([bench.program, *run.split(), "--devices", "cpu", "--cpus", 1, "--json"])
            # The set-up has tasks too, but none within `seconds.compute`.
            busy = min(report["workers"][0]["busy_seconds"], report["seconds"]["compute"])
            return float(busy / report["seconds"]["submit"])

        (fed,) = bench.medians(cores_fed)
        yield Ratio(f"cores that could be fed, {run.split()[0]}", fed, "at least", CORES, "")


def speed_up(bench: Bench) -> Iterator[Ratio]:
    """On a simulated node of 128 of this machine's cores, as calibrated, with submitting charged.

    Each core keeps its speed there, so the node's memory bandwidth is taken to be no limit.
    """
    store = Store.calibrated(bench, "cpu")
    for name, run in ({"advect": QUICK} if bench.quick else SPED_UP).items():
        one, many = (
            store.run("simulate", "--cpus", cores, "--devices", "cpu", "--", *run.split())["result"][
                "predicted_seconds"
            ]
            for cores in (1, CORES)
        )
        detail = f"{many:.3g} against {one:.3g} s"
        yield Ratio(
            f"simulated: share of linear speed-up, {name}", one / many / CORES, "at least", 0.7, detail
        )
