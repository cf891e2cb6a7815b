"""The error bound is a bound, and the policy attains the values."""

import numpy as np
import pytest

import models
import reference

pytestmark = pytest.mark.one_worker
# Of the reference's own linear solves.
ROUNDING = 1e-9
QUESTIONS = [
    ("--discount", 0.99, "value"),
    ("--discount", 0.99, "policy"),
    ("--reach", "goal", "auto"),
    ("--until", "goal", "auto"),
]


def assert_within(distance, values, expected):
    np.testing.assert_allclose(values, expected, rtol=0, atol=distance + ROUNDING, equal_nan=False)


@pytest.mark.parametrize("seed", range(18))
@pytest.mark.parametrize("minimize", [False, True], ids=["max", "min"])
@pytest.mark.parametrize(("objective", "parameter", "method"), QUESTIONS)
def test_the_bound_holds_and_the_policy_attains_the_values(
    triga, tmp_path, objective, parameter, method, minimize, seed
):
    model = models.with_end_components(seed)
    question = [model.write_drn(tmp_path / "model.drn"), objective, parameter, "--method", method]
    exact = reference.optimum(model, objective, parameter, minimize)
    # The loose tolerance leaves an error that a false bound would not cover.
    for tolerance in (0.05, 1e-6):
        solution = triga.solve(*question, *["--minimize"] * minimize, "--tolerance", tolerance)
        assert solution.result["error_bound"] <= tolerance
        assert_within(solution.result["error_bound"], solution.values, exact)
        assert_within(
            tolerance, reference.evaluate(model, solution.policy, objective, parameter), solution.values
        )


@pytest.mark.parametrize(("objective", "parameter"), [("--discount", 0.99), ("--reach", "goal")])
def test_the_bound_also_holds_for_a_run_that_was_cut_short(triga, tmp_path, objective, parameter):
    model = models.with_end_components(1)
    path = model.write_drn(tmp_path / "model.drn")
    solution = triga.solve(path, objective, parameter, "--method", "value", "--max-iterations", 3, status=1)
    exact = reference.optimum(model, objective, parameter, minimize=False)
    assert_within(float(solution.result["error_bound"]), solution.values, exact)


@pytest.fixture(params=["dense", "sparse"])
def stored_model(request, tmp_path):
    if request.param == "dense":
        model = models.absorbing(45)
        return model, model.write_dense(tmp_path / "model.npz")
    model = models.absorbing(203, most_successors=40)
    return model, model.write_sparse(tmp_path / "model.npz")


@pytest.mark.parametrize("options", [{}, {"discount": 0.8}, {"reach": "goal"}], ids=str)
@pytest.mark.parametrize("horizon", [1, 6])
def test_a_finite_horizon_agrees_with_backward_induction(triga, stored_model, horizon, options):
    model, path = stored_model
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    solution = triga.solve(path, "--horizon", horizon, *flags, "--tile-size", "8K")
    assert_within(0, solution.values, reference.backward_induction(model, horizon, **options))


def test_following_the_policy_step_by_step_earns_the_values(triga, stored_model):
    model, path = stored_model
    solution = triga.solve(path, "--horizon", 5, "--policy-per-step", "--tile-size", "8K")
    assert solution.policy.shape == (5, model.states)
    earned = np.zeros(model.states)
    for decisions in solution.policy[::-1]:
        rows = model.first[:-1] + decisions
        earned = model.rewards[rows] + model.transitions[rows] @ earned
    assert_within(0, solution.values, earned)
    assert_within(0, earned, reference.backward_induction(model, 5))


@pytest.mark.parametrize("method", ["auto", "value", "policy"])
def test_a_discount_near_one_leaves_no_better_action(triga, stored_model, method):
    model, path = stored_model
    solution = triga.solve(path, "--discount", 0.999, "--method", method)
    attained = reference.evaluate(model, solution.policy, "--discount", 0.999)
    assert_within(1e-6, solution.values, attained)
    improved = np.maximum.reduceat(model.rewards + 0.999 * model.transitions @ attained, model.first[:-1])
    assert_within(2e-6, improved, attained)
