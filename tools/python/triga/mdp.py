"""Markov decision processes, in the shapes of pymdptoolbox."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Unpack

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray

from triga._arguments import (
    Array,
    Matrix,
    Path,
    choice,
    is_sparse,
    parts_of,
    real_array,
    real_number,
    square_rows,
    whole_number,
)
from triga._errors import InputError, NotConvergedError
from triga._options import Options, checkpoint_settings, settle
from triga._service import service

__all__ = ["Solution", "solve"]

_METHODS = ("auto", "value", "policy")


@dataclass(frozen=True, eq=False)
class Solution:
    values: NDArray[np.float64]
    policy: NDArray[np.int32]
    """An action for each state; with a horizon, that of the first step."""
    iterations: int
    sweeps: int
    error_bound: float
    """No value is farther than this from the optimum, rounding errors included."""
    converged: bool
    method: str
    resumed_from: int | None
    """Where the checkpoint stood that the run went on from."""
    policy_per_step: NDArray[np.int32] | None
    """If asked for, of the shape (horizon, states)."""

    @property
    def V(self) -> NDArray[np.float64]:  # noqa: N802
        return self.values

    @property
    def iter(self) -> int:
        return self.iterations


def solve(
    P: Matrix | Sequence[Matrix],  # noqa: N803
    R: Matrix | Sequence[Matrix] | None = None,  # noqa: N803
    discount: float | None = None,
    *,
    horizon: int | None = None,
    reach: ArrayLike | None = None,
    until: ArrayLike | None = None,
    minimize: bool = False,
    method: Literal["auto", "value", "policy"] = "auto",
    tolerance: float = 1e-6,
    max_iterations: int | None = None,
    policy_per_step: bool = False,
    checkpoint: Path | None = None,
    checkpoint_every: float | None = None,
    **options: Unpack[Options],
) -> Solution:
    """Finds the optimal values and a policy that attains them.

    `P` has the shape (A, S, S), or holds A dense or sparse matrices. `R` has the shape (S, A) or (S,), or is
    laid out like `P`; -inf forbids an action. The objective is reward under a `discount`, over a `horizon` or
    both; the probability to `reach` some states; or total reward `until` some. States are given by their
    indices or by a mask. `tolerance` is absolute; missing it raises `NotConvergedError`.
    """
    settings = settle(options)
    if reach is not None and until is not None:
        raise InputError("give reach or until, not both")
    if all(objective is None for objective in (discount, horizon, reach, until)):
        raise InputError("no objective; give discount, horizon, reach or until")
    if R is None and reach is None:
        raise InputError("this objective needs rewards R")
    solving = {
        "objective": 1 if reach is not None else 2 if until is not None else 0,
        "method": choice("method", method, _METHODS),
        "discount": None if discount is None else real_number("discount", discount),
        "horizon": None if horizon is None else whole_number("horizon", horizon, 0),
        "minimize": bool(minimize),
        "tolerance": real_number("tolerance", tolerance),
        "max_iterations": None
        if max_iterations is None
        else whole_number("max_iterations", max_iterations, 1),
        "policy_per_step": bool(policy_per_step),
        **checkpoint_settings(checkpoint, checkpoint_every),
    }
    layers = _transitions(P)
    states = layers[0].shape[0]
    rewards = None if R is None else _rewards(R, layers)
    goal = _states("reach", reach, states) if until is None else _states("until", until, states)
    sparse = [parts_of(layer) for layer in layers] if is_sparse(layers[0]) else []
    dense = [] if sparse else [layers] if isinstance(layers, np.ndarray) else layers

    found = service.run(settings, lambda workers: workers.solve_mdp(dense, sparse, rewards, goal, solving))
    steps, shortfall = found.pop("steps"), found.pop("shortfall")
    found["method"] = _METHODS[found["method"]]
    per_step = np.array(steps, np.int32).reshape(-1, states) if policy_per_step else None
    solution = Solution(**found, policy_per_step=per_step)
    if not solution.converged:
        error = NotConvergedError(
            f"not converged: the error bound is {solution.error_bound:.2g} and the tolerance {tolerance:g}; "
            + shortfall
        )
        error.result = solution
        raise error
    return solution


def _holds_matrices(value: Any) -> bool:
    is_list = isinstance(value, Sequence) or (
        isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 1
    )
    return is_list and len(value) > 0 and (is_sparse(value[0]) or np.ndim(value[0]) == 2)


def _transitions(given: Any) -> Any:
    """An (A, S, S) array, or a list of square matrices that are all dense and of one type, or all CSR."""
    if is_sparse(given):
        given = [given[action] for action in range(given.shape[0])] if given.ndim == 3 else [given]
    if not _holds_matrices(given):
        array = real_array("P", given)
        stack = array[None] if array.ndim == 2 else array
        if stack.ndim != 3 or stack.shape[1] != stack.shape[2] or stack.size == 0:
            raise InputError(
                f"P has the shape {array.shape}, not (actions, states, states) with some of each"
            )
        return stack
    convert = square_rows if any(map(is_sparse, given)) else real_array
    layers = [convert(f"P[{action}]", layer) for action, layer in enumerate(given)]
    states = max(1, layers[0].shape[0])
    for action, layer in enumerate(layers):
        if layer.shape != (states, states):
            raise InputError(f"P[{action}] has the shape {layer.shape}, not {(states, states)}")
    if convert is real_array and len({layer.dtype for layer in layers}) > 1:
        return [layer.astype(np.float64, copy=False) for layer in layers]
    return layers


def _rewards(given: Any, layers: Any) -> Array:
    """Rewards in a shape that the solver reads, which includes (A, S, S) beside dense transitions."""
    if not _holds_matrices(given):
        given = real_array("R", given)
        if given.ndim != 3 or not is_sparse(layers[0]):
            return np.asarray(given)
    if len(given) != len(layers):
        raise InputError(f"R has matrices for {len(given)} actions, but P for {len(layers)}")
    columns = [_expected(f"R[{action}]", given[action], layer) for action, layer in enumerate(layers)]
    return np.stack(columns, axis=1)


def _expected(name: str, given: Any, transitions: Any) -> Array:
    """The mean reward of one action in each state. That of an impossible transition does not count."""
    rewards = square_rows(name, given) if is_sparse(given) else real_array(name, given)
    if rewards.shape != transitions.shape:
        raise InputError(f"{name} has the shape {rewards.shape}, not {transitions.shape}")
    states = transitions.shape[0]
    expected = np.zeros(states)
    # A few rows at a time, so that no dense matrix is copied.
    step = max(1, 2**20 * states // max(1, transitions.nnz if is_sparse(transitions) else states**2))
    for first in range(0, states, step):
        part = slice(first, first + step)
        block = transitions[part]
        entries = scipy.sparse.coo_array(block if is_sparse(block) else block.astype(np.float64))
        possible = entries.data != 0
        rows, columns = entries.row[possible], entries.col[possible]
        if rows.size:
            gains = np.asarray(rewards[part][rows, columns], np.float64).ravel()
            expected[part] = np.bincount(rows, gains * entries.data[possible], entries.shape[0])
        # A row of infinite rewards forbids an action that leads nowhere. The solver refuses any other.
        for state in first + np.flatnonzero(np.bincount(rows, minlength=entries.shape[0]) == 0):
            row = real_array(name, rewards[[state]])
            if not np.isinf(row).all():
                break
            expected[state] = row.sum()
    return expected


def _states(name: str, given: ArrayLike | None, states: int) -> Array:
    if given is None:
        return np.zeros(0, np.int32)
    array = np.atleast_1d(real_array(name, sorted(given) if isinstance(given, set | frozenset) else given))
    if array.dtype == bool and array.shape == (states,):
        return np.flatnonzero(array)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputError(f"{name} must be indices of states, or a boolean mask of all {states}")
    for state in array[(array < 0) | (array >= states)][:1]:
        raise InputError(f"{name} names the state {state}, but they run from 0 to {states - 1}")
    return np.unique(array).astype(np.int32)
