"""The time to an answer that is really within the tolerance, against each peer's fastest method."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench, BenchError, Ratio
from benchmarks.mdp import models
from benchmarks.mdp.models import SparseModel, Values
from benchmarks.mdp.peers import PEERS, Method
from benchmarks.mdp.reference import optimal_values
from benchmarks.peer import OutOfTimeError, time_peer

TOLERANCE = 1e-6
# The peers' epsilon bounds the policy's loss, and their values are within half of it at best.
PEER_TOLERANCES = [2 * TOLERANCE, TOLERANCE / 10, TOLERANCE / 1000]
FIRST_CAP_SECONDS = 30.0


@dataclass(frozen=True)
class Entrant:
    """A peer's method, at a tolerance that gave an accurate answer."""

    name: str
    seconds: float
    measure: Callable[[], float]


def is_accurate(values: Values, reference: Values) -> bool:
    return bool(np.abs(values - reference).max() <= TOLERANCE)


def qualify(bench: Bench, name: str, method: Method, reference: Values, cap: float) -> Entrant | None:
    for tolerance in PEER_TOLERANCES:
        run = partial(time_peer, partial(method, tolerance), bench.cores)
        try:
            timed = run(cap)
        except OutOfTimeError:
            return None
        if is_accurate(timed.answer, reference):
            return Entrant(name, timed.seconds, lambda: run().seconds)  # noqa: B023 (the loop ends here)
    return None


def fastest_method(bench: Bench, peer: str, methods: dict[str, Method], reference: Values) -> Entrant:
    best = None
    for name, method in methods.items():
        entrant = qualify(bench, name, method, reference, best.seconds if best else FIRST_CAP_SECONDS)
        if entrant and (best is None or entrant.seconds < best.seconds):
            best = entrant
    if best is None:
        raise BenchError(f"no method of {peer} was accurate within {FIRST_CAP_SECONDS:g} s")
    return best


def triga_solve(bench: Bench, path: Path, discount: float, reference: Values) -> float:
    output = bench.scratch / "answer.npz"
    report = bench.triga("mdp", path, "--discount", discount, "--tolerance", TOLERANCE, "-o", output)
    if not is_accurate(np.load(output)["values"], reference):
        raise BenchError(f"Triga's values for {path.name} at {discount} are not within {TOLERANCE:g}")
    return float(report["seconds"]["compute"])


def compare(bench: Bench, path: Path) -> Iterator[Ratio]:
    model = SparseModel.read(path)
    for discount in (0.9, 0.999):
        reference = optimal_values(model, discount, TOLERANCE / 100)
        best = {
            peer: fastest_method(bench, peer, make(model, discount), reference)
            for peer, make in PEERS.items()
        }
        triga, *times = bench.medians(
            partial(triga_solve, bench, path, discount, reference),
            *(entrant.measure for entrant in best.values()),
        )
        for (peer, entrant), seconds in zip(best.items(), times, strict=True):
            detail = f"{reference.size} states: {triga:.3f} s against {seconds:.3f} s ({entrant.name})"
            yield Ratio(f"speed over {peer}, discount {discount}", seconds / triga, "at least", 1, detail)


def random(bench: Bench) -> Iterator[Ratio]:
    """Solving a random sparse model, against mdpsolver and quantecon."""
    return compare(bench, models.random(bench, 2000 if bench.quick else 100_000))


def maze(bench: Bench) -> Iterator[Ratio]:
    """Solving a maze, against mdpsolver and quantecon."""
    return compare(bench, models.maze(bench, 30 if bench.quick else 250))
