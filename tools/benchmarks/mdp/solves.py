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
NOISE = 1.3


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


def finalists(bench: Bench, peer: str, methods: dict[str, Method], reference: Values) -> list[Entrant]:
    """The fastest method in one trial, and the runners-up that noise alone may have put behind it."""
    entrants, cap = [], FIRST_CAP_SECONDS
    for name, method in methods.items():
        if entrant := qualify(bench, name, method, reference, cap):
            entrants.append(entrant)
            cap = min(cap, NOISE * entrant.seconds)
    if not entrants:
        raise BenchError(f"no method of {peer} was accurate within {FIRST_CAP_SECONDS:g} s")
    return [entrant for entrant in entrants if entrant.seconds <= cap]


def triga_solve(bench: Bench, path: Path, discount: float, reference: Values) -> float:
    output = bench.scratch / "answer.npz"
    # Like the peers, it is asked for an absolute tolerance only.
    report = bench.triga("mdp", path, "--discount", discount, "--tolerance", TOLERANCE, "-o", output)
    if not is_accurate(np.load(output)["values"], reference):
        raise BenchError(f"Triga's values for {path.name} at {discount} are not within {TOLERANCE:g}")
    return float(report["seconds"]["prepare"] + report["seconds"]["compute"])


def compare(bench: Bench, path: Path) -> Iterator[Ratio]:
    model = SparseModel.read(path)
    for discount in (0.9, 0.999):
        reference = optimal_values(model, discount, TOLERANCE / 100)
        field = [
            (peer, entrant)
            for peer, methods in PEERS.items()
            for entrant in finalists(bench, peer, methods(model, discount), reference)
        ]
        triga, *times = bench.medians(
            partial(triga_solve, bench, path, discount, reference), *(entrant.measure for _, entrant in field)
        )
        for peer in PEERS:
            seconds, method = min(
                (time, entrant.name)
                for time, (owner, entrant) in zip(times, field, strict=True)
                if owner == peer
            )
            detail = f"{reference.size} states: {triga:.3f} s against {seconds:.3f} s ({method})"
            yield Ratio(f"speed over {peer}, discount {discount}", seconds / triga, "at least", 1, detail)


def random(bench: Bench) -> Iterator[Ratio]:
    """Solving a random sparse model, against mdpsolver and quantecon."""
    return compare(bench, models.random(bench, 2000 if bench.quick else 100_000))


def maze(bench: Bench) -> Iterator[Ratio]:
    """Solving a maze, against mdpsolver and quantecon."""
    return compare(bench, models.maze(bench, 30 if bench.quick else 200))
