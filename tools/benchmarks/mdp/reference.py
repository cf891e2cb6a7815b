"""Optimal discounted values, far more accurate than any side is asked to be."""

import numpy as np

from benchmarks.bench import BenchError
from benchmarks.mdp.models import ACTIONS, SparseModel, Values


def optimal_values(model: SparseModel, discount: float, accuracy: float) -> Values:
    """Modified policy iteration, stopped when MacQueen's bounds are within `accuracy` of their middle."""
    rewards, first_rows = model.rewards.ravel(), np.arange(0, model.rewards.size, ACTIONS)
    values = np.zeros(len(model.rewards))
    tail = discount / (1 - discount)
    for _ in range(10_000):
        choices = rewards + discount * (model.transitions @ values)
        rows = first_rows + choices.reshape(-1, ACTIONS).argmax(axis=1)
        change = choices[rows] - values
        values = choices[rows]
        if tail * np.ptp(change) / 2 <= accuracy:
            return np.asarray(values + tail * (change.min() + change.max()) / 2)
        chain, earned = discount * model.transitions[rows], rewards[rows]
        for _ in range(20):
            values = earned + chain @ values
    raise BenchError(f"the reference did not reach an accuracy of {accuracy:g}")
