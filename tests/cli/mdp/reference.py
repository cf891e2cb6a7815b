"""Answers by linear algebra and enumeration, which share nothing with Triga's iterations."""

import itertools

import numpy as np


def can_reach(chain, targets):
    reached = targets
    while not np.array_equal(grown := reached | (chain @ reached > 0), reached):
        reached = grown
    return reached


def solve_on(states, chain, earned):
    """The v with v = earned + chain v on `states`, and 0 elsewhere."""
    values = np.zeros(len(chain))
    values[states] = np.linalg.solve(np.eye(states.sum()) - chain[np.ix_(states, states)], earned[states])
    return values


def evaluate(model, policy, objective, parameter):
    """The exact value of a stationary policy for --discount, --reach or --until."""
    assert np.all((policy >= 0) & (policy < np.diff(model.first))), "a state has no such choice"
    rows = model.first[:-1] + policy
    chain, earned = model.transitions[rows], model.rewards[rows]
    if objective == "--discount":
        return solve_on(np.ones(model.states, bool), parameter * chain, earned)
    goal = model.labels[parameter]
    chain[goal] = 0
    hopeful = can_reach(chain, goal)
    if objective == "--reach":
        return solve_on(hopeful, chain, goal.astype(float))
    may_miss = can_reach(chain, ~hopeful)
    return np.where(may_miss, np.inf, solve_on(~may_miss & ~goal, chain, earned))


def optimum(model, objective, parameter, minimize):
    """For these objectives one deterministic stationary policy is best in every state at once."""
    policies = itertools.product(*map(range, np.diff(model.first)))
    values = [evaluate(model, np.array(policy), objective, parameter) for policy in policies]
    return (np.min if minimize else np.max)(values, axis=0)


def backward_induction(model, horizon, discount=1.0, reach=None):
    """The best values over `horizon` steps: of the rewards, or of the probability of meeting a label."""
    goal = model.labels[reach] if reach else np.zeros(model.states, bool)
    values = goal.astype(float)
    for _ in range(horizon):
        choices = (0 if reach else model.rewards) + discount * model.transitions @ values
        values = np.where(goal, 1, np.maximum.reduceat(choices, model.first[:-1]))
    return values
