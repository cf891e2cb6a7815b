"""Simulated nodes with GPUs. Nothing here is a measurement of such a machine."""

from collections.abc import Callable, Iterator

from benchmarks.bench import Bench, Ratio

# For so many nodes, whose root is whole, with the same work for each.
WEAKLY_SCALED: dict[str, Callable[[int], str]] = {
    "advect": lambda nodes: (
        f"--example waves --cells {8192 * nodes**0.5:.0f},{8192 * nodes**0.5:.0f} --steps 1000"
    ),
    "gemm": lambda nodes: f"--example {16384 * nodes ** (1 / 3):.0f}",
    "hydro": lambda nodes: (
        f"--example sedov --zones {256 * nodes**0.5:.0f},{256 * nodes**0.5:.0f},256 --max-cycles 1000"
    ),
}
ON_ONE_NODE = {"mdp": "--example dense --states 20000 --horizon 1000"} | {
    solver: sized(1) for solver, sized in WEAKLY_SCALED.items()
}


def seconds(bench: Bench, cluster: str, run: str) -> float:
    report = bench.run([bench.program, "simulate", "--json", *cluster.split(), "--", *run.split()])
    return float(report["result"]["predicted_seconds"])


def gain(bench: Bench, name: str, run: str, slower: str, quicker: str) -> Ratio:
    times = [seconds(bench, cluster, run) for cluster in (slower, quicker)]
    return Ratio(
        f"simulated: {name}", times[0] / times[1], "at least", 1, f"{times[1]:.3g} against {times[0]:.3g} s"
    )


def cores_beside_gpus(bench: Bench, platform: str, run: str) -> Ratio:
    node = f"--platform {platform}"
    return gain(
        bench, f"hybrid over GPUs alone, {run.split()[0]} on {platform}", run, f"{node} --devices cuda", node
    )


def hybrid(bench: Bench) -> Iterator[Ratio]:
    """Speed on a node of 16 cores and 2 GPUs, over that on its GPUs alone."""
    for solver, arguments in ON_ONE_NODE.items():
        yield cores_beside_gpus(bench, "gpu-node", f"{solver} {arguments}")


def scaling(bench: Bench) -> Iterator[Ratio]:
    """Weak scaling from 1 to 64 such nodes."""
    most = 4 if bench.quick else 64
    for solver, sized in WEAKLY_SCALED.items():
        one, many = (
            seconds(bench, f"--platform gpu-node --nodes {n}", f"{solver} {sized(n)}") for n in (1, most)
        )
        detail = f"{many:.3g} against {one:.3g} s"
        yield Ratio(f"simulated: efficiency on {most} nodes, {solver}", one / many, "at least", 0.85, detail)


def papers(bench: Bench) -> Iterator[Ratio]:
    """The published cases, on descriptions of their machines."""
    yield cores_beside_gpus(bench, "cane", "advect --example waves --cells 4096,4096 --steps 500")
    yield cores_beside_gpus(bench, "rzhasgpu", "hydro --example sedov --zones 320 --max-cycles 100")
    serial = "--platform xeon-phi --devices cpu --cpus 1"
    # The largest case has 8 TB of rows, and so many tasks unless its tiles are huge.
    for states, rest in [(80_000, "--horizon 100"), (1_000_000, "--horizon 3 --tile-size 1G")][
        : 1 if bench.quick else 2
    ]:
        run = f"mdp --example dense --states {8000 if bench.quick else states} --actions 1 {rest}"
        name = f"ten nodes over one core, mdp of {states:,} states on xeon-phi"
        yield gain(bench, name, run, serial, "--platform xeon-phi --nodes 10")
