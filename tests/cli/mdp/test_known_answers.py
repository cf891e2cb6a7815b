"""Public models whose answers are known, and small ones after faults reported in other solvers."""

import gzip

import pytest

VALUES = [
    ("corner.MDP", "", (0, -80 / 81, -80 / 81, 0)),
    ("forest3.npz", "--discount 0.9", (26.244, 29.484, 33.484)),
    ("forest3.npz", "--discount 0.9 --horizon 3", (2.6973, 5.9373, 9.9373)),
    ("forest3.npz", "--discount 0.96", (74.6496, 78.1056, 82.1056)),
    ("fast_mixing.mdp", "", (149.5, 150.5)),
    ("dead_end.tra", "--discount 0.5", (5, 4, 0)),
]
INITIAL_VALUES = [
    ("robot.tra", "--reward time --until goal2 --minimize", 19 / 15),
    *[
        (name, question, answer)
        for name in ("two_dice.tra", "two_dice.drn")
        for question, answer in (("--reach two", 1 / 36), ("--reach four", 3 / 36), ("--until done", 22 / 3))
    ],
    ("test12.mdp", "", 300 / 19),
    ("tied_loop.drn", "--reach goal", 0.3),
    ("observed_reward.POMDP", "", -2),
]


@pytest.mark.parametrize(("name", "question", "answer"), VALUES)
def test_every_state_has_its_known_value(triga, published, name, question, answer):
    assert triga.solve(published / name, *question.split()).values == pytest.approx(answer, abs=1e-6)


@pytest.mark.parametrize(("name", "question", "answer"), INITIAL_VALUES)
def test_the_initial_state_has_its_known_value(triga, published, name, question, answer):
    result = triga.solve(published / name, *question.split()).result
    assert result["initial_value"] == pytest.approx(answer, abs=1e-6)


def test_a_goal_that_can_be_missed_costs_infinitely_much(triga, published):
    solution = triga.solve(published / "robot.tra", "--reward", "time", "--until", "goal2")
    assert solution.result["initial_value"] == "inf"
    assert solution.values[0] == float("inf")


def test_a_petsc_pair_gives_madupites_answer(triga, published):
    solution = triga.solve(
        published / "ring50_P.bin", "--reward", published / "ring50_g.bin", "--discount", 0.999
    )
    assert solution.values[0] == pytest.approx(891.14, abs=0.005)


def test_a_choice_defined_twice_is_refused_with_its_line(triga, published):
    run = triga.run("mdp", published / "duplicate.tra", "--discount", 0.5, status=2)
    assert "duplicate.tra:4" in run.stderr


def test_a_tie_is_not_broken_towards_an_endless_loop(triga, published):
    rows = triga.csv_rows(published / "tied_loop.drn", "--reach", "goal")
    assert (rows[1]["action"], rows[1]["action_name"]) == ("1", "gamble")


def test_a_gzipped_model_is_read(triga, published, tmp_path):
    packed = tmp_path / "two_dice.drn.gz"
    packed.write_bytes(gzip.compress((published / "two_dice.drn").read_bytes()))
    assert triga.solve(packed, "--reach", "two").result["initial_value"] == pytest.approx(1 / 36, abs=1e-6)
