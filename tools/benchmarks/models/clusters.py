"""Simulated nodes with GPUs. Nothing here is a measurement of such a machine.

A long run is extrapolated from a few rounds. A gain of 1.00 over the GPUs alone means that the models gave
the cores no tile; in Sedov's blast a core's share would be thinner than its halo. In `gemm` the cores also
read and write for the GPUs.
"""

from collections.abc import Callable, Iterator

from benchmarks.bench import Bench, Ratio, Report

# For so many nodes, whose root is whole, with the same work for each.
WEAKLY_SCALED: dict[str, Callable[[int], str]] = {
    "advect": lambda nodes: (
        f"--example waves --cells {8192 * nodes**0.5:.0f},{8192 * nodes**0.5:.0f} --steps 1000"
    ),
    "gemm": lambda nodes: f"--example {16384 * nodes ** (1 / 3):.0f}",
    "hydro": lambda nodes: (
        f"--example sedov --zones {512 * nodes**0.5:.0f},{512 * nodes**0.5:.0f},256 --max-cycles 1000"
    ),
}
ON_ONE_NODE = {"mdp": "--example dense --states 20000 --horizon 1000"} | {
    solver: sized(1) for solver, sized in WEAKLY_SCALED.items()
}
# Bytes a second that the simulator gives one accelerator of `xeon-phi`: three quarters of its peak.
XEON_PHI_BANDWIDTH = 0.75 * 240e9


def simulate(bench: Bench, cluster: str, run: str) -> Report:
    report = bench.run([bench.program, "simulate", "--json", *cluster.split(), "--", *run.split()])
    result: Report = report["result"]
    return result


def seconds(bench: Bench, cluster: str, run: str) -> float:
    return float(simulate(bench, cluster, run)["predicted_seconds"])


def gain(bench: Bench, name: str, run: str, slower: str, quicker: str, target: float) -> Ratio:
    slow, quick = (seconds(bench, cluster, run) for cluster in (slower, quicker))
    return Ratio(f"simulated: {name}", slow / quick, "at least", target, f"{quick:.3g} against {slow:.3g} s")


def cores_beside_gpus(bench: Bench, platform: str, run: str, target: float) -> Ratio:
    node, name = f"--platform {platform}", f"hybrid over GPUs alone, {run.split()[0]} on {platform}"
    return gain(bench, name, run, f"{node} --devices cuda", node, target)


def hybrid(bench: Bench) -> Iterator[Ratio]:
    """Speed on a node of 16 cores and 2 GPUs, over that on its GPUs alone: the cores must do no harm."""
    for solver, arguments in ON_ONE_NODE.items():
        yield cores_beside_gpus(bench, "gpu-node", f"{solver} {arguments}", 1)


def scaling(bench: Bench) -> Iterator[Ratio]:
    """Weak scaling from 1 to 64 nodes of 64 cores and 4 GPUs."""
    most = 4 if bench.quick else 64
    for solver, sized in WEAKLY_SCALED.items():
        one, many = (
            seconds(bench, f"--platform large-gpu-node --nodes {n}", f"{solver} {sized(n)}")
            for n in (1, most)
        )
        detail = f"{many:.3g} against {one:.3g} s"
        yield Ratio(f"simulated: efficiency on {most} nodes, {solver}", one / many, "at least", 0.85, detail)


def papers(bench: Bench) -> Iterator[Ratio]:
    """Published cases on descriptions of their machines, with the published gains as targets."""
    yield cores_beside_gpus(bench, "cane", "advect --example waves --cells 4096,4096 --steps 500", 1.33)
    yield cores_beside_gpus(bench, "rzhasgpu", "hydro --example sedov --zones 320 --max-cycles 100", 1.18)
    yield from value_iteration(bench)


def value_iteration(bench: Bench) -> Iterator[Ratio]:
    """On ten nodes with two Xeon Phis each, with one action where the study had four.

    With 80,000 states the study moved the rows in chunks, and was 57 times as fast as one core. Here their
    51 GB stay on the accelerators, which beats that at no merit, so the target is that of `mdp-dense`.

    With 1,000,000 states the 8 TB of rows cross the bus in every sweep. The simulation flatters this gain: it
    has no disk, and gives the one core only its sixteenth of the node's bandwidth.
    """
    cluster, model = "--platform xeon-phi --nodes 10", "mdp --example dense --actions 1 --states"
    result = simulate(bench, cluster, f"{model} {8000 if bench.quick else 80_000} --horizon 100")
    predicted = result["predicted_seconds"]
    least = result["model_bytes"] * result["sweeps"] / (20 * XEON_PHI_BANDWIDTH)
    name = f"simulated: share of the accelerators' bandwidth, mdp of {result['states']:,} states on xeon-phi"
    yield Ratio(name, least / predicted, "at least", 0.85, f"{predicted:.3g} against {least:.3g} s")
    if not bench.quick:
        name = "ten nodes over one core, mdp of 1,000,000 states on xeon-phi"
        # Smaller tiles would make too many tasks to simulate.
        run = f"{model} 1000000 --horizon 3 --tile-size 1G"
        yield gain(bench, name, run, "--platform xeon-phi --devices cpu --cpus 1", cluster, 12)
