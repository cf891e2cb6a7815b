"""Total reward, and formulas of labels."""

import numpy as np
import pytest

EPISODE = """\
discount: 1
states: start ledge home pit
actions: walk jump
T: * identity
T: walk : start 0 1 0 0
T: jump : ledge 0 0 0.75 0.25
R: * : start : * -0.5
R: jump : ledge : home 10
R: jump : ledge : pit -6
"""


@pytest.fixture
def episode(tmp_path):
    (tmp_path / "episode.mdp").write_text(EPISODE)
    return tmp_path / "episode.mdp"


@pytest.mark.parametrize(
    ("flags", "ranks"), [("", 1), ("--total", 2), ("--discount 1", 1), ("--total --until home", 1)]
)
def test_a_discount_of_one_asks_for_the_total(triga, episode, flags, ranks):
    solution = triga.solve(episode, *flags.split(), ranks=ranks)
    np.testing.assert_allclose(solution.values, [5.5, 6, 0, 0], rtol=1e-6, atol=0)
    assert list(solution.policy[:2]) == [0, 1]


def test_a_total_may_be_infinite_or_be_earned_by_waiting(triga, episode):
    solution = triga.solve(episode, "--minimize")
    assert list(solution.values) == [-np.inf, 0, 0, 0]
    assert list(solution.policy[:2]) == [1, 0]
    assert "infinite" in solution.result["notes"][0]


def test_an_infinite_reward_until_a_label_is_explained(triga, episode):
    summary = triga.run("mdp", episode, "--until", "home").stdout
    assert all(words in summary for words in ("inf", "may never reach", "--total"))


FORMULAS = {
    "a & b": [3],
    "a|b": [1, 2, 3],
    "!a": [0, 2],
    "a | b & !a & init": [1, 3],
    '!("a" || b)': [0],
    "!!a && !(b)": [1],
}


@pytest.mark.parametrize("formula", FORMULAS)
def test_labels_combine(triga, tmp_path, formula):
    np.savez(tmp_path / "m.npz", P=np.eye(4), label_a=[1, 3], b=[2, 3], init=[0])
    assert (
        list(np.flatnonzero(triga.solve(tmp_path / "m.npz", "--reach", formula).values)) == FORMULAS[formula]
    )


def test_labels_combine_in_a_file_that_declares_them_as_it_goes(triga, tmp_path):
    labels = ("init", "a", "a b", '"a&b"')
    body = "".join(f"state {state} {label}\naction 0\n{state} : 1\n" for state, label in enumerate(labels))
    (tmp_path / "m.drn").write_text("@type: MDP\n@nr_states\n4\n@model\n" + body)
    assert list(triga.solve(tmp_path / "m.drn", "--reach", "a & !b").values) == [0, 1, 0, 0]
    assert list(triga.solve(tmp_path / "m.drn", "--reach", "a&b").values) == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("home |", "expected a label"),
        ("(home", "expected ')'"),
        ("home)", "closes nothing"),
        ("home | moon", "'moon'"),
    ],
)
def test_a_bad_formula_is_refused(triga, episode, formula, cause):
    assert cause in triga.run("mdp", episode, "--reach", formula, status=2).stderr
