"""Markov decision processes, in the shapes of pymdptoolbox and QuantEcon."""

import warnings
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
    require_real,
    square_rows,
    whole_number,
)
from triga._errors import InputError, NotConvergedError
from triga._options import Options, checkpoint_settings, settle
from triga._service import service

__all__ = ["Solution", "solve"]

_METHODS = ("auto", "value", "policy")
_LAYOUTS = ("action-first", "state-first")


@dataclass(frozen=True, eq=False)
class Solution:
    values: NDArray[np.float64]
    policy: NDArray[np.int32]
    """An action for each state; with a horizon, that of the first step."""
    iterations: int
    sweeps: int
    error_bound: float
    """No value is farther than this from the optimum, rounding errors included."""
    relative_error_bound: float
    """The same as a share of the optimum, for every value that neither underflows nor cancels to about 0."""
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
    transitions: Matrix | Sequence[Matrix] | None = None,
    /,
    R: Matrix | Sequence[Matrix] | None = None,  # noqa: N803
    discount: float | None = None,
    *,
    P: Matrix | Sequence[Matrix] | None = None,  # noqa: N803
    Q: Matrix | Sequence[Matrix] | None = None,  # noqa: N803
    s_indices: ArrayLike | None = None,
    a_indices: ArrayLike | None = None,
    layout: Literal["action-first", "state-first"] | None = None,
    horizon: int | None = None,
    total: bool = False,
    reach: ArrayLike | None = None,
    until: ArrayLike | None = None,
    minimize: bool = False,
    method: Literal["auto", "value", "policy"] = "auto",
    tolerance: float | None = None,
    relative_tolerance: float | None = None,
    max_iterations: int | None = None,
    policy_per_step: bool = False,
    checkpoint: Path | None = None,
    checkpoint_every: float | None = None,
    **options: Unpack[Options],
) -> Solution:
    """Finds the optimal values and a policy that attains them.

    The transitions are `P`, of the shape (A, S, S) or as A dense or sparse matrices; or `Q`, of the shape
    (S, A, S) or with a row for each pair of `s_indices` and `a_indices`. Without either name, their shape and
    row sums must tell which. `R` has the shape (S, A) or (S,), or is laid out like the transitions; -inf
    forbids an action. The objective is reward under a `discount`, over a `horizon` or both; the `total`
    reward; the probability to `reach` some states; or total reward `until` some. States are given by their
    indices or by a mask. With neither `tolerance` nor `relative_tolerance` both are 1e-6; missing one raises
    `NotConvergedError`.
    """
    settings = settle(options)
    offered = [given for given in (transitions, P, Q) if given is not None]
    if len(offered) != 1:
        raise InputError("give the transitions once: as the first argument, as P or as Q")
    if (s_indices is None) != (a_indices is None):
        raise InputError("give both s_indices and a_indices, or neither")
    if reach is not None and (until is not None or total):
        raise InputError(f"give reach or {'total' if total else 'until'}, not both")
    if not total and all(objective is None for objective in (discount, horizon, reach, until)):
        raise InputError("no objective; give discount, horizon, total, reach or until")
    if R is None and reach is None:
        raise InputError("this objective needs rewards R")
    discount = None if discount is None else real_number("discount", discount)
    total = total or (discount == 1 and all(objective is None for objective in (horizon, reach, until)))
    name = "P" if Q is None else "Q"
    solving = {
        "objective": 3 if total else 1 if reach is not None else 2 if until is not None else 0,
        "method": choice("method", method, _METHODS),
        "discount": discount,
        "horizon": None if horizon is None else whole_number("horizon", horizon, 0),
        "minimize": bool(minimize),
        "tolerance": None if tolerance is None else real_number("tolerance", tolerance),
        "relative_tolerance": None
        if relative_tolerance is None
        else real_number("relative_tolerance", relative_tolerance),
        "max_iterations": None
        if max_iterations is None
        else whole_number("max_iterations", max_iterations, 1),
        "policy_per_step": bool(policy_per_step),
        "name": name,
        "is_named": transitions is None,
        "layout": None if layout is None else choice("layout", layout, _LAYOUTS),
        **checkpoint_settings(checkpoint, checkpoint_every),
    }
    pairs = None
    if s_indices is None:
        layers = _transitions(name, offered[0], by_state=layout == "state-first" if layout else Q is not None)
        rewards, solving["has_weighted_rewards"] = (None, False) if R is None else _rewards(R, layers)
        if isinstance(layers, list):
            solving["layout"] = _LAYOUTS.index("action-first")
    elif layout is None:
        pairs = real_array("s_indices", s_indices), real_array("a_indices", a_indices)
        layers = [_pair_rows(name, offered[0])]
        rewards = None if R is None else real_array("R", R)
    else:
        raise InputError("s_indices and a_indices say what each row is; leave out layout")
    states = solving["states"] = layers[0].shape[-1] if layers[0].ndim else 0
    goal = _states("reach", reach, states) if until is None else _states("until", until, states)
    sparse = [parts_of(layer) for layer in layers] if is_sparse(layers[0]) else []
    dense = [] if sparse else [layers] if isinstance(layers, np.ndarray) else layers

    found = service.run(
        settings, lambda workers: workers.solve_mdp(dense, sparse, rewards, pairs, goal, solving)
    )
    steps, shortfall = found.pop("steps"), found.pop("shortfall")
    found["method"] = _METHODS[found["method"]]
    per_step = np.array(steps, np.int32).reshape(-1, states) if policy_per_step else None
    solution = Solution(**found, policy_per_step=per_step)
    if not solution.converged:
        error = NotConvergedError(f"not converged: {shortfall}")
        error.result = solution
        raise error
    if until is not None and not total and np.isinf(solution.values).any():
        warnings.warn(
            "a value is infinite where the policy may never reach the states of until, as in PRISM; "
            "add total=True for the reward that is earned whether it does or not",
            stacklevel=2,
        )
    return solution


def _holds_matrices(value: Any) -> bool:
    is_list = isinstance(value, Sequence) or (
        isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 1
    )
    return is_list and len(value) > 0 and (is_sparse(value[0]) or np.ndim(value[0]) == 2)


def _transitions(name: str, given: Any, by_state: bool) -> Any:
    """An array of three axes, or a square matrix for each action: all dense and of one type, or all CSR."""
    if is_sparse(given) and given.ndim == 3:
        given = [given[:, action] if by_state else given[action] for action in range(given.shape[by_state])]
    elif is_sparse(given):
        given = [given]
    elif not _holds_matrices(given) or by_state or isinstance(given[0], Sequence):
        # Nested lists of numbers are an array written out, and not a list of the actions' matrices.
        array = real_array(
            name, [real_array(name, part) for part in given] if _holds_matrices(given) else given
        )
        stack = array[None] if array.ndim == 2 and array.shape[0] == array.shape[1] else array
        if stack.ndim != 3 or stack.size == 0:
            raise InputError(
                f"{name} has the shape {array.shape}, not (actions, states, states) "
                "or (states, actions, states) with some of each"
            )
        return [array] if array.ndim == 2 else stack
    convert = square_rows if any(map(is_sparse, given)) else real_array
    layers = [convert(f"{name}[{action}]", layer) for action, layer in enumerate(given)]
    states = max(1, layers[0].shape[0])
    for action, layer in enumerate(layers):
        if layer.shape != (states, states):
            raise InputError(f"{name}[{action}] has the shape {layer.shape}, not {(states, states)}")
    if convert is real_array and len({layer.dtype for layer in layers}) > 1:
        return [layer.astype(np.float64, copy=False) for layer in layers]
    return layers


def _pair_rows(name: str, given: Any) -> Any:
    """A matrix with a row for each pair, dense or CSR. The solver checks the indices of the latter."""
    if not is_sparse(given):
        return real_array(name, given)
    require_real(name, given)
    return given if given.format == "csr" else given.tocoo().tocsr()


def _rewards(given: Any, layers: Any) -> tuple[Array, bool]:
    """Rewards in a shape that the solver reads, and whether they have been weighted by the probabilities."""
    if not _holds_matrices(given):
        given = real_array("R", given)
        if given.ndim != 3 or not is_sparse(layers[0]):
            return np.asarray(given), False
    elif isinstance(layers, np.ndarray):
        return real_array("R", [real_array("R", part) for part in given]), False
    if len(given) != len(layers):
        raise InputError(f"R has matrices for {len(given)} actions, but P for {len(layers)}")
    columns = [_expected(f"R[{action}]", given[action], layer) for action, layer in enumerate(layers)]
    return np.stack(columns, axis=1), True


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
