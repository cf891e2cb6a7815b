"""The time of one Bellman sweep. The peers are spared the rewards and the policy, which Triga computes."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench, BenchError, Ratio
from benchmarks.limits import read_bandwidth, share_of_bandwidth
from benchmarks.mdp import models
from benchmarks.mdp.models import ACTIONS, SparseModel, Values
from benchmarks.peer import seconds_per_call

SWEEPS = 20
Step = Callable[[], object]


def triga_sweep(bench: Bench, model: Path, cores: list[int], ranks: int = 1) -> float:
    report = bench.triga("mdp", model, "--horizon", SWEEPS, cores=cores, ranks=ranks)
    return float(report["seconds"]["compute"] / report["result"]["sweeps"])


def fastest(forms: list[Step], cores: list[int]) -> Callable[[], float]:
    """Tries each way to write the peer's sweep, and returns the measurement of the best."""
    best = min(forms, key=lambda form: seconds_per_call(form, 3, cores))
    return partial(seconds_per_call, best, SWEEPS, cores)


def dense(bench: Bench) -> Iterator[Ratio]:
    """A dense sweep, against the memory's read bandwidth and NumPy's P @ v."""
    model = models.dense(bench)
    transitions = np.load(model)["P"]
    values = np.random.default_rng(0).random(transitions.shape[-1])
    forms: list[Step] = [lambda: transitions @ values, lambda: transitions.reshape(-1, values.size) @ values]
    triga, numpy, bandwidth = bench.medians(
        partial(triga_sweep, bench, model, bench.cores),
        fastest(forms, bench.cores),
        partial(read_bandwidth, bench, transitions.nbytes),
    )
    rate = transitions.nbytes / triga
    detail = f"{values.size} states: {rate / 1e9:.1f} GB/s"
    limit = share_of_bandwidth(rate, bandwidth)
    yield Ratio("share of read bandwidth", rate / bandwidth, "at least", 0.85, detail, limit)
    detail = f"{triga * 1e3:.1f} ms against {numpy * 1e3:.1f} ms"
    yield Ratio("speed over NumPy", numpy / triga, "at least", 1, detail, limit)


def scipy_forms(model: SparseModel) -> list[Step]:
    """NumPy's max along a short last axis is slow, so these take it over whole vectors."""
    values = np.random.default_rng(0).random(len(model.rewards))
    per_action = [model.transitions[action::ACTIONS] for action in range(ACTIONS)]
    best = np.empty_like(values)

    def one_product() -> Values:
        expected = model.transitions @ values
        np.maximum(expected[0::ACTIONS], expected[1::ACTIONS], out=best)
        for action in range(2, ACTIONS):
            np.maximum(best, expected[action::ACTIONS], out=best)
        return best

    def product_per_action() -> Values:
        running: Values = per_action[0] @ values
        for matrix in per_action[1:]:
            np.maximum(running, matrix @ values, out=running)
        return running

    return [one_product, product_per_action]


def sparse(bench: Bench) -> Iterator[Ratio]:
    """A sparse sweep on one core, against SciPy's CSR product and a maximum."""
    path, core = models.random(bench), bench.cores[:1]
    model = SparseModel.read(path)
    triga, scipy = bench.medians(partial(triga_sweep, bench, path, core), fastest(scipy_forms(model), core))
    detail = f"{len(model.rewards)} states: {triga * 1e3:.1f} ms against {scipy * 1e3:.1f} ms"
    size = path.stat().st_size
    limit = share_of_bandwidth(size / triga, read_bandwidth(bench, size, core))
    yield Ratio("speed over SciPy", scipy / triga, "at least", 1.5, detail, limit)


def two_ranks(bench: Bench) -> Iterator[Ratio]:
    """A dense sweep on two ranks of one worker, against one rank of two."""
    if len(bench.cores) < 2:
        raise BenchError("this row needs two cores")
    sweep = partial(triga_sweep, bench, models.dense(bench), bench.cores[:2])
    one, two = bench.medians(partial(sweep, ranks=1), partial(sweep, ranks=2))
    detail = f"{two * 1e3:.1f} ms against {one * 1e3:.1f} ms"
    yield Ratio("speed over one rank", one / two, "at least", 0.9, detail)
