"""Every value is right to six digits, however large or small, for the model whose rows are normalised."""

import re
import shutil
from fractions import Fraction

import numpy as np
import pytest

from checkpoints import answer, record
from driver import ROOT

FIXTURES = ROOT / "tests/fixtures/checkpoints"
ONE_CPU = ("--devices", "cpu", "--cpus", 1)


def write_ruin(path, length, up=1 / 8):
    """A walk that ends at 0, or at the `top`. It earns 1 for each step there."""
    walk = up * np.eye(length + 1, k=1) + (1 - up) * np.eye(length + 1, k=-1)
    walk[[0, length]] = np.eye(length + 1)[[0, length]]
    np.savez(path, P=walk, R=np.arange(length + 1) == length, label_top=[length], label_bottom=[0], init=[1])
    return path


def chances_of_the_top(length):
    return np.array([float(Fraction(7**state - 1, 7**length - 1)) for state in range(length + 1)])


def write_queue(path, length, leak=0):
    """Its server is slow or fast, and a full queue costs 1 a step. A step ends the run with chance `leak`."""
    rows = np.zeros((2, length + 1, length + 1))
    for action, service in enumerate((1 / 2, 7 / 8)):
        for state in range(length):
            moves = [min(state + 1, length - 1), max(state - 1, 0), state]
            np.add.at(rows[action, state], moves, (1 - leak) * np.array([1 / 8, service, 7 / 8 - service]))
    rows[:, :length, length] = leak
    rows[:, length, length] = 1
    np.savez(path, P=rows, R=np.arange(length + 1) == length - 1, label_end=[length])
    return path


def costs_of_the_fast_server(length, discount):
    """Exactly: each state's equation gives the next value as a multiple of the first."""
    up, down = Fraction(discount) / 8, Fraction(discount) * 7 / 8
    shape = [Fraction(1)]
    for state in range(length - 1):
        shape.append((shape[state] - down * shape[max(state - 1, 0)]) / up)
    return np.array([float(value / ((1 - up) * shape[-1] - down * shape[-2])) for value in shape])


def write_sevenths(path, discount="0.999", start=""):
    """Every step earns 2, on rows that miss 1 by a millionth."""
    path.write_text(
        f"discount: {discount}\nstates: 7\nactions: 1\n{start}\nT: * : * : * 0.142857\nR: * : * : * 2\n"
    )
    return path


def printed_value(triga, *arguments):
    return re.search(r"Initial value +(.*)", triga.run("mdp", *arguments).stdout)[1]


@pytest.mark.parametrize(("length", "method"), [(12, "auto"), (60, "value"), (60, "policy"), (400, "auto")])
def test_a_tiny_probability_keeps_its_digits_until_it_underflows(triga, tmp_path, length, method):
    solution = triga.solve(
        write_ruin(tmp_path / "ruin.npz", length), "--reach", "top", "--method", method, *ONE_CPU
    )
    bound = solution.result["relative_error_bound"]
    assert bound <= 1e-6
    np.testing.assert_allclose(solution.values, chances_of_the_top(length), rtol=bound + 1e-15, atol=1e-305)


@pytest.mark.parametrize("method", ["value", "policy"])
def test_a_distant_reward_keeps_its_digits_under_a_discount(triga, tmp_path, method):
    chain = np.eye(200, k=1)
    chain[-1, -1] = 1
    np.savez(tmp_path / "chain.npz", P=chain, R=np.arange(200) == 198)
    solution = triga.solve(tmp_path / "chain.npz", "--discount", 0.25, "--method", method)
    np.testing.assert_allclose(solution.values, [*0.25 ** np.arange(198.0, -1, -1), 0], rtol=1e-6, atol=0)


@pytest.mark.parametrize(("length", "leak"), [(60, 0), (400, 0), (40, 2**-17)])
def test_the_cost_of_a_rare_event_does_not_converge_at_the_pace_of_the_discount(
    triga, tmp_path, length, leak
):
    discount = 1 - 2**-17
    objective = ("--until", "end") if leak else ("--discount", discount)
    solution = triga.solve(write_queue(tmp_path / "m.npz", length, leak), *objective, "--minimize", *ONE_CPU)
    bound = solution.result["relative_error_bound"]
    assert bound <= 1e-6
    exact = costs_of_the_fast_server(length, discount)
    np.testing.assert_allclose(solution.values[:-1], exact, rtol=bound + 1e-15, atol=1e-305)
    assert solution.policy[1:-1][exact[1:] > 1e-290].all()
    # Value iteration takes 300,000 sweeps for each power of ten.
    assert solution.result["sweeps"] < 100_000


@pytest.mark.parametrize("scale", [1e-30, 1e13])
@pytest.mark.parametrize("objective", ["--until end --minimize", "--discount 0.5 --minimize"])
def test_the_unit_of_the_rewards_does_not_matter(triga, tmp_path, scale, objective):
    # Two states may swap for ever, or try to end.
    swap, attempt = np.eye(3)[[1, 0, 2]], np.array([[0.5, 0, 0.5], [0, 0.75, 0.25], [0, 0, 1]])
    np.savez(tmp_path / "m.npz", P=[swap, attempt], R=scale * np.array([1, 1, 0]), end=[2])
    exact = [2, 3, 0] if "until" in objective else [4 / 3, 8 / 5, 0]
    values = triga.solve(tmp_path / "m.npz", *objective.split()).values
    np.testing.assert_allclose(values, scale * np.array(exact), rtol=1e-6, atol=0)


def test_a_loop_with_a_tiny_cost_is_left_when_leaving_is_free(triga, tmp_path):
    swap, leave = np.eye(3)[[1, 0, 2]], np.eye(3)[[2, 2, 2]]
    np.savez(tmp_path / "m.npz", P=[swap, leave], R=[[-1e-50, 0], [0, 0], [0, 0]])
    solution = triga.solve(tmp_path / "m.npz", "--total", "--max-iterations", 1000)
    assert not solution.values.any()
    assert solution.policy[0] == 1


def test_either_flag_alone_sets_the_only_tolerance(triga, tmp_path):
    np.savez(tmp_path / "m.npz", P=[[0.5, 0.5], [0.25, 0.75]], R=[3e12, 1e12])
    problem = (tmp_path / "m.npz", "--discount", 0.9)
    assert "double precision" in triga.run("mdp", *problem, "--tolerance", 1e-6, status=1).stderr
    loose = triga.solve(*problem, "--relative-tolerance", 1e-3)
    assert loose.result["error_bound"] > 1e3
    np.testing.assert_allclose(loose.values, triga.solve(*problem).values, rtol=1e-3)
    assert "relative" in triga.run("mdp", *problem, "--relative-tolerance", 1e-20, status=1).stderr
    ruin = (write_ruin(tmp_path / "ruin.npz", 60), "--reach", "top")
    assert triga.solve(*ruin, "--tolerance", 1e-6).result["sweeps"] < triga.solve(*ruin).result["sweeps"]


@pytest.mark.parametrize("flags", ["", "--tolerance 1e-6", "--relative-tolerance 0.01", "--horizon 3000"])
def test_only_digits_that_the_bound_covers_are_printed(triga, tmp_path, flags):
    text = printed_value(triga, write_ruin(tmp_path / "ruin.npz", 30), "--reach", "top", *flags.split())
    value, _, margin = text.partition(" +/- ")
    digits = len(value.partition("e")[0].replace(".", ""))
    exact = chances_of_the_top(30)[1]
    assert abs(float(value) - exact) <= float(margin or 10 ** (np.floor(np.log10(exact)) + 1 - digits))
    assert digits >= 6 or "tolerance" in flags


@pytest.mark.parametrize(
    ("flags", "exact"), [("", 2000), ("--tolerance 1e-11", 2000), ("--discount 1 --horizon 50", 100)]
)
def test_rows_that_nearly_sum_to_one_are_normalised(triga, tmp_path, flags, exact):
    path = write_sevenths(tmp_path / "m.mdp", start="start:" + " 0.142857" * 7)
    result = triga.solve(path, *flags.split()).result
    # 0.999 is no double, which moves the value by 2e-12.
    assert abs(result["initial_value"] - exact) <= result["error_bound"] + 1e-11 <= 1e-6


@pytest.mark.parametrize(("layout", "ranks"), [("dense", 1), ("weighted", 2), ("sparse", 1)])
def test_rows_in_single_precision_are_normalised(triga, tmp_path, layout, ranks):
    rows = np.random.default_rng(1).dirichlet(np.ones(9), (9, 2)).astype(np.float32)
    arrays = {
        "dense": {"Q": rows, "R": np.ones(9)},
        "weighted": {"Q": np.asfortranarray(rows), "R": np.ones(rows.shape)},
        "sparse": {
            "data": rows.ravel(),
            "indices": np.arange(162) % 9,
            "indptr": np.arange(19) * 9,
            "R": np.ones(9),
        },
    }
    np.savez(tmp_path / "m.npz", **arrays[layout])
    solution = triga.solve(tmp_path / "m.npz", "--discount", 1 - 2**-14, ranks=ranks)
    np.testing.assert_allclose(solution.values, 2**14, rtol=0, atol=solution.result["error_bound"])


def test_rewards_on_transitions_and_observations_are_weighted_by_normalised_rows(triga, tmp_path):
    (tmp_path / "m.tra").write_text("2 2 3\n0 0 0 0.49999\n0 0 1 0.500001\n1 0 1 1\n")
    (tmp_path / "m.trew").write_text("2 2 1\n0 0 1 1000\n")
    assert triga.solve(tmp_path / "m.tra", "--total").values[0] == pytest.approx(1000, abs=1e-6)
    rules = "T: * identity\nO: * : * : * 0.333333\nR: * : * : * : 0 3000\n"
    (tmp_path / "m.POMDP").write_text("discount: 0.5\nstates: 1\nactions: 1\nobservations: 3\n" + rules)
    assert triga.solve(tmp_path / "m.POMDP").values[0] == pytest.approx(2000, abs=1e-6)


@pytest.mark.parametrize(
    "objective", ["--reach top", "--discount 0.9 --method policy", "--discount 0.999 --minimize"]
)
def test_tiny_values_have_the_same_bits_anywhere_and_after_a_restart(triga, tmp_path, objective):
    path = tmp_path / "m.npz"
    model = write_queue(path, 40) if "minimize" in objective else write_ruin(path, 40, up=1 / 64)
    words = ["mdp", model, *objective.split()]
    expected, _ = answer(triga, [*words, *ONE_CPU], tmp_path / "plain/out.npz")
    assert answer(triga, [*words, "--devices", "opencl"], tmp_path / "opencl/out.npz")[0] == expected
    folders = record(triga, [*words, *ONE_CPU], tmp_path)
    for index, ranks in zip(np.linspace(0, len(folders) - 1, 5).astype(int), (1, 2, 1, 1, 1), strict=True):
        again = [*words, "--checkpoint", folders[index], "--devices", "cpu"]
        assert answer(triga, again, tmp_path / f"from{index}/out.npz", ranks=ranks)[0] == expected


@pytest.mark.parametrize(
    ("name", "flags", "change"),
    [
        ("mdp-ruin-1", "ruin.npz --reach top", "relative tolerance"),
        ("mdp-sevenths-1", "sevenths.mdp", "normalised"),
        ("mdp-sevenths-horizon-1", "sevenths.mdp --horizon 4000", "normalised"),
    ],
)
def test_a_checkpoint_from_before_these_defaults_goes_on_to_a_sound_answer(
    triga, tmp_path, name, flags, change
):
    write_ruin(triga.folder / "ruin.npz", 60)
    write_sevenths(triga.folder / "sevenths.mdp")
    words = (*flags.split(), "--checkpoint", shutil.copytree(FIXTURES / name, tmp_path / "checkpoint"))
    (warning,) = (line for line in triga.run("mdp", *words).stderr.splitlines() if "earlier release" in line)
    assert change in warning
    result = triga.solve(*words).result
    assert result["resumed_from"] > 0
    if "horizon" in flags:
        assert abs(result["initial_value"] - 2000 * (1 - 0.999**4000)) <= result["error_bound"] < 10
    else:
        exact = 2000 if "sevenths" in flags else chances_of_the_top(60)[1]
        assert abs(result["initial_value"] - exact) <= 1e-6 * min(exact, 1)
