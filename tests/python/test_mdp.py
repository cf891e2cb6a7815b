"""`triga.mdp.solve` has the layouts, objectives and defaults of the command line."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import triga

# The action is the next state, and only a smaller or the same one is allowed.
LEFT, KEPT = np.mgrid[:4, :4]
REWARDS = np.where(KEPT <= LEFT, np.sqrt(np.abs(LEFT - KEPT)), -np.inf)
BY_STATE = np.eye(4)[KEPT]
VALUES = [0, 1, 1.9, 2.71]


def test_the_name_or_the_layout_decides():
    by_action = BY_STATE.swapaxes(0, 1)
    for found in (
        triga.mdp.solve(Q=BY_STATE, R=REWARDS, discount=0.9),
        triga.mdp.solve(Q=BY_STATE.tolist(), R=REWARDS, discount=0.9),
        triga.mdp.solve(P=by_action, R=REWARDS, discount=0.9),
        triga.mdp.solve(list(by_action), REWARDS, 0.9),
        triga.mdp.solve(BY_STATE, REWARDS, 0.9, layout="state-first"),
        triga.mdp.solve(Q=BY_STATE, R=REWARDS[:, :, None] * np.ones(4), discount=0.9),
    ):
        assert_allclose(found.values, VALUES, rtol=1e-6)


def test_without_either_the_shape_and_the_row_sums_decide_or_nothing_does():
    assert_allclose(triga.mdp.solve(BY_STATE[:, :3], REWARDS[:, :3], 0.9).values, VALUES, rtol=1e-6)
    assert_allclose(
        triga.mdp.solve(BY_STATE * (KEPT <= LEFT)[:, :, None], REWARDS, 0.9).values, VALUES, rtol=1e-6
    )
    assert_allclose(triga.mdp.solve(np.full((2, 2, 2), 0.5), [1, 1], 0.5).values, 2)
    with pytest.raises(triga.InputError, match=r"P=.*Q="):
        triga.mdp.solve(BY_STATE, REWARDS, 0.9)


@pytest.mark.parametrize(
    "form", [np.array, scipy.sparse.csr_array, scipy.sparse.lil_matrix, scipy.sparse.csc_array]
)
def test_pairs_come_in_any_order_and_the_policy_gives_their_actions(form):
    states, actions = (indices[::-1] for indices in np.nonzero(np.isfinite(REWARDS)))
    pairs = {"s_indices": states, "a_indices": 10 + actions}
    found = triga.mdp.solve(
        Q=form(BY_STATE[states, actions]), R=REWARDS[states, actions], discount=0.9, **pairs
    )
    assert_allclose(found.values, VALUES, rtol=1e-6)
    assert_array_equal(found.policy, [10, 10, 11, 12])


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_rows_are_normalised_and_so_are_the_rewards_that_they_weight(form):
    thirds = form(np.full((3, 3), 0.333333))
    assert_allclose(triga.mdp.solve([thirds], [np.ones((3, 3))], 0.9999).values, 1e4, rtol=0, atol=1e-6)


def test_both_tolerances_hold_unless_one_is_given():
    chain = np.eye(100, k=1)
    chain[-1, -1] = 1
    found = triga.mdp.solve(chain, np.arange(100) == 99, 0.5)
    assert_allclose(found.values, 0.5 ** np.arange(98.0, -2, -1), rtol=found.relative_error_bound)
    assert found.relative_error_bound <= 1e-6
    assert triga.mdp.solve(chain, np.full(100, 1e14), 0.3).converged
    with pytest.raises(triga.NotConvergedError):
        triga.mdp.solve(chain, np.full(100, 1e14), 0.3, tolerance=1e-6)


def test_a_total_need_not_reach_the_goal():
    gamble = np.array([[0, 0.25, 0.75], [0, 1, 0], [0, 0, 1]])
    with pytest.warns(UserWarning, match="total=True"):
        assert triga.mdp.solve(gamble, [2, 0, 0], until=1).values[0] == np.inf
    assert_allclose(triga.mdp.solve(gamble, [2, 0, 0], total=True).values, [2, 0, 0], rtol=1e-6)
    assert_allclose(triga.mdp.solve(gamble, [2, 0, 0], 1).values, [2, 0, 0], rtol=1e-6)
