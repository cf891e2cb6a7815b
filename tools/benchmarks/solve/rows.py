"""Analysis, factorisation and one solve, from the matrix in memory to x."""

import statistics
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.bench import Bench, Ratio
from benchmarks.limits import share_of_peak
from benchmarks.sampled import Sampled
from benchmarks.solve.peers import Peer, fastest, for_larger
from benchmarks.solve.systems import COLLECTION, Run, System, from_collection, on_cube, triga


def cubes(bench: Bench, with_flow: bool) -> list[System]:
    """Peers choose their settings on the first, where trying them all takes seconds and not minutes."""
    return [on_cube(bench, edge, with_flow) for edge in ((12, 16) if bench.quick else (40, 60))]


def in_turns(repeats: int, *sides: Callable[[], Run]) -> list[Run]:
    rounds = [[side() for side in sides] for _ in range(repeats)]
    return [
        Run(Sampled.median(run.seconds for run in runs), max(run.peak_bytes for run in runs), runs[0].flops)
        for runs in zip(*rounds, strict=True)
    ]


def speed(name: str, ours: Run, peer: Peer, theirs: Run, target: float, limit: str) -> Ratio:
    detail = f"{ours.seconds:.3g} s against {theirs.seconds:.3g} s by {peer}"
    return Ratio(
        f"{name}: speed over {peer.name}", theirs.seconds / ours.seconds, "at least", target, detail, limit
    )


def memory(name: str, ours: Run, mumps: Run) -> Ratio:
    detail = f"{ours.peak_bytes >> 20} against {mumps.peak_bytes >> 20} MiB"
    return Ratio(
        f"{name}: peak memory over MUMPS", ours.peak_bytes / mumps.peak_bytes, "at most", 1.2, detail
    )


def cholesky(bench: Bench) -> Iterator[Ratio]:
    """3D Poisson on one core and on two, against CHOLMOD; memory against MUMPS."""
    systems = cubes(bench, with_flow=False)
    for count, target in [(1, 1), (2, 1.2)][: len(bench.cores)]:
        cores = bench.cores[:count]
        peer = fastest(bench, "CHOLMOD", systems[0], cores)
        peers = [peer, for_larger(peer)]
        results = [
            in_turns(
                bench.repeats, partial(triga, bench, system, cores), partial(peer.run, bench, system, cores)
            )
            for system, peer in zip(systems, peers, strict=True)
        ]
        for system, peer, (ours, theirs) in zip(systems, peers, results, strict=True):
            limit = share_of_peak(bench, ours.flops / ours.seconds, count)
            yield speed(f"{system.name} on {count}", ours, peer, theirs, target, limit)
    mumps = fastest(bench, "MUMPS", systems[0], cores)
    for system, (ours, _) in zip(systems, results, strict=True):
        yield memory(system.name, ours, mumps.run(bench, system, cores))


def lu(bench: Bench) -> Iterator[Ratio]:
    """3D convection-diffusion against UMFPACK and MUMPS."""
    systems = cubes(bench, with_flow=True)
    peers = [fastest(bench, name, systems[0], bench.cores) for name in ("UMFPACK", "MUMPS")]
    for system in systems:
        sides = [partial(peer.run, bench, system, bench.cores) for peer in peers]
        ours, umfpack, mumps = in_turns(bench.repeats, partial(triga, bench, system, bench.cores), *sides)
        limit = share_of_peak(bench, ours.flops / ours.seconds, len(bench.cores))
        yield speed(system.name, ours, peers[0], umfpack, 1.5, limit)
        yield speed(system.name, ours, peers[1], mumps, 1, limit)
        yield memory(system.name, ours, mumps)


def collection(bench: Bench) -> Iterator[Ratio]:
    """The public matrices of over 1,500 rows, against UMFPACK at its best settings for each."""
    ratios, details = [], []
    for name in COLLECTION:
        system = from_collection(bench, name)
        peer = fastest(bench, "UMFPACK", system, bench.cores)
        sides = [partial(run, bench, system, bench.cores) for run in (triga, peer.run)]
        ours, theirs = in_turns(3 * bench.repeats, *sides)
        ratios.append(theirs.seconds / ours.seconds)
        details.append(f"{name} {1e3 * ours.seconds:.1f}/{1e3 * theirs.seconds:.1f} ms")
    yield Ratio(
        "mean speed over UMFPACK", statistics.geometric_mean(ratios), "at least", 1, ", ".join(details)
    )
