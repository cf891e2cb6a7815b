"""MDPs of awkward shapes on an emulated GPU: the CPU's bits, from reads of neighbouring addresses."""

import numpy as np
import pytest

from emulation import Emulated, needs_emulator

pytestmark = needs_emulator

STATES = 600


@pytest.fixture(scope="module")
def gpu(triga):
    return Emulated(triga.program, triga.folder)


@pytest.fixture(scope="module")
def irregular(triga):
    """Most states have a few short rows, and some have hundreds, or long ones. The goal is unlikely."""
    generator = np.random.default_rng(1)
    choices = [["0 : 1"], ["1 : 1"]]
    for state in range(2, STATES):
        rows = []
        for _ in range(300 if state % 290 == 0 else generator.integers(1, 5)):
            length = min(state - 1, 400 if state % 199 == 0 else generator.integers(1, 9))
            successors = 2 + generator.choice(state - 1, length, replace=False)
            weights = generator.random(length) + 0.1
            row = dict(zip(successors, 0.01 * weights / weights.sum(), strict=True))
            row[0 if state < 4 else 1] = 0.99
            rows.append("\n".join(f"{to} : {chance}" for to, chance in sorted(row.items())))
        choices.append(rows)
    lines = ["@type: MDP", "@parameters", "", "@reward_models", "cost", "@nr_states", str(STATES)]
    lines += ["@nr_choices", str(sum(map(len, choices))), "@model"]
    for state, rows in enumerate(choices):
        lines.append(f"state {state} [0]" + {0: " goal", STATES - 1: " init"}.get(state, ""))
        for row in rows:
            lines += [f"action a [{generator.random()}]", row]
    path = triga.folder / "irregular.drn"
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.mark.parametrize(
    ("objective", "kernel"),
    [
        ("--horizon 2", "sparse_backup"),
        ("--discount 0.5 --method policy", "sparse_follow"),
        ("--reach goal --minimize", "sparse_narrow"),
    ],
)
def test_an_irregular_model(triga, gpu, irregular, objective, kernel):
    problem = (irregular, *objective.split())
    trace, output = gpu.folder / "trace.json", gpu.folder / "answer.npz"
    counts = gpu.counters("mdp", *problem, "--devices", "cuda", "--trace", trace, "-o", output)
    assert kernel in trace.read_text()
    assert counts["sectors"] / counts["requests"] <= 16
    triga.run("mdp", *problem, "--devices", "cpu", "-o", gpu.folder / "expected.npz")
    with np.load(output) as found, np.load(gpu.folder / "expected.npz") as expected:
        assert all(found[name].tobytes() == expected[name].tobytes() for name in expected)


def test_warps_share_the_actions_of_a_dense_model_with_few_states(triga, gpu):
    problem = ("--example", "dense", "--states", 40, "--actions", 500, "--horizon", 2)
    assert gpu.counters("mdp", *problem, "--devices", "cuda")["warps"] >= 2 * 3 * 40
    gpu.solve(*problem, "--devices", "cuda").assert_same_bits_as(triga.solve(*problem, "--devices", "cpu"))
