"""What the program prints and writes."""

import os
import pty
import re
import select

import pytest

import models
from driver import FOREST, PATIENCE_SECONDS

NAMED_MODEL = """\
discount: 0.5
values: reward
states: poor rich
actions: rest work
T: rest identity
T: work : * : rich 1
R: rest : rich : * 1
"""


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_json_report_describes_the_run(triga, tmp_path, ranks):
    path = models.absorbing(40).write_dense(tmp_path / "model.npz")
    flags = ("--devices", "cpu", "--cpus", 1, "--sched", "lws", "--tile-size", "4K")
    solution = triga.solve(path, "--discount", 0.9, "--method", "policy", *flags, ranks=ranks)
    report, result = solution.report, solution.result

    assert (report["command"], report["ranks"], report["scheduler"]) == ("mdp", ranks, "lws")
    assert report["seconds"].keys() >= {"total", "read", "compute", "write"}
    assert all(0 < seconds <= report["seconds"]["total"] for seconds in report["seconds"].values())
    assert [(worker["rank"], worker["kind"]) for worker in report["workers"]] == [
        (r, "cpu") for r in range(ranks)
    ]
    assert all(worker["name"] and worker["tasks"] and worker["busy_seconds"] for worker in report["workers"])
    assert report["bytes_moved"]["device"] == 0
    assert (report["bytes_moved"]["network"] > 0) == (ranks > 1)
    assert len(report["peak_memory_bytes"]) == ranks

    assert (result["states"], result["method"], result["converged"]) == (40, "policy", True)
    assert 0 < result["iterations"] < result["sweeps"]
    assert 0 <= result["error_bound"] <= 1e-6
    assert result["initial_value"] == solution.values[0]
    assert 30 * 3 * 40 < result["transitions"] <= 40 * 3 * 40
    assert result["model_bytes"] >= 8 * result["transitions"]
    assert isinstance(result["notes"], list)


def test_the_summary_is_printed_once_and_a_good_run_is_otherwise_silent(triga):
    alone, together = triga.run(*FOREST), triga.run(*FOREST, ranks=2)
    assert alone.stdout.count("states") == together.stdout.count("states") > 0
    assert alone.stderr == together.stderr == ""


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_csv_file_reads_back_to_the_same_numbers(triga, ranks):
    problem = ("--example", "random", "--states", 200, "--discount", 0.9, "--tile-size", "4K")
    rows, solution = triga.csv_rows(*problem, ranks=ranks), triga.solve(*problem)
    assert list(rows[0]) == ["state", "value", "action"]
    written = [(int(row["state"]), float(row["value"]), int(row["action"])) for row in rows]
    assert written == list(zip(range(200), solution.values, solution.policy, strict=True))


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_csv_file_uses_the_models_own_names(triga, tmp_path, ranks):
    (tmp_path / "life.mdp").write_text(NAMED_MODEL)
    rows = triga.csv_rows(tmp_path / "life.mdp", ranks=ranks)
    assert list(rows[0]) == ["state", "value", "action", "state_name", "action_name"]
    assert [(row["state_name"], row["action_name"]) for row in rows] == [("poor", "work"), ("rich", "rest")]


def test_the_seed_and_the_number_of_actions_shape_an_example(triga):
    problem = ("--example", "random", "--states", 200, "--horizon", 2, "--actions", 6)
    first, again, other = (triga.solve(*problem, "--seed", seed) for seed in (1, 1, 2))
    first.assert_same_bits_as(again)
    assert (first.values != other.values).any()
    assert set(first.policy) == set(range(6))


def wait_for_redraws(terminal, count):
    drawn = b""
    while len(re.findall(rb"\r[^\n]", drawn)) < count:
        assert select.select([terminal], [], [], PATIENCE_SECONDS)[0], f"no progress bar in {drawn!r}"
        drawn += os.read(terminal, 4096)
    return drawn


def test_the_progress_bar_is_drawn_on_a_terminal_only(triga):
    endless = (
        "mdp",
        "--example",
        "random",
        "--states",
        20_000,
        "--horizon",
        10**8,
        "--devices",
        "cpu",
        "--cpus",
        1,
    )
    terminal, device = pty.openpty()
    # The piped run starts first and lasts as long, so it has had every chance to draw.
    with triga.start(*endless) as piped, triga.start(*endless, stderr=device) as watched:
        os.close(device)
        try:
            drawn = wait_for_redraws(terminal, 4)
        finally:
            piped.kill()
            watched.kill()
            os.close(terminal)
        assert b"%" in drawn
        assert "%" not in piped.stderr.read()
        assert watched.stdout.read() == ""
