"""Bad usage and bad input get exit 2 and the cause, and leave the output alone."""

import numpy as np
import pytest

import models
from driver import FOREST

EXAMPLE = "mdp --example forest --states 10"
BAD_USAGE = [
    ("frobnicate", "frobnicate"),
    ("mdp --discount 0.9", "--example"),
    (EXAMPLE, "--discount"),
    (f"{EXAMPLE} --discount 1.5", "discount"),
    (f"{EXAMPLE} --discount nan", "discount"),
    (f"{EXAMPLE} --horizon -1", "horizon"),
    (f"{EXAMPLE} --discount 0.9 --tolerance -1", "tolerance"),
    (f"{EXAMPLE} --discount 0.9 --method magic", "magic"),
    (f"{EXAMPLE} --discount 0.9 --policy-per-step", "--horizon"),
    (f"{EXAMPLE} --discount 0.9 --devices abacus", "abacus"),
    (f"{EXAMPLE} --discount 0.9 --sched whim", "whim"),
    (f"{EXAMPLE} --discount 0.9 --memory plenty", "plenty"),
    (f"{EXAMPLE} --discount 0.9 --no-such-flag", "--no-such-flag"),
    (f"{EXAMPLE} --discount 0.9 -o answer.doc", ".doc"),
    ("mdp --example maze --states 16 --reach goal --until goal", "--until"),
    ("mdp --example maze --states 16 --reach treasure", "treasure"),
    ("mdp --example swamp --states 10 --discount 0.9", "swamp"),
    ("mdp absent.tra --discount 0.9", "absent.tra"),
]
BAD_TRANSITIONS = {
    "sum": ("2 2 2\n0 0 1 1\n1 0 0 0.9\n", "model.tra:3"),
    "index": ("2 2 2\n0 0 1 1\n1 0 7 1\n", "model.tra:3"),
    "nan": ("2 2 2\n0 0 1 nan\n1 0 0 1\n", "model.tra:2"),
    "negative": ("2 2 3\n0 0 0 -0.5\n0 0 1 1.5\n1 0 0 1\n", "model.tra:2"),
    "cut-off": ("3 3 3\n0 0 1 1\n1 0 0 1\n", "model.tra:"),
    "absurd-header": ("999999999999999999 2 2\n0 0 1 1\n1 0 0 1\n", "model.tra:1"),
    "empty": ("", "model.tra"),
}


@pytest.mark.parametrize(("command", "cause"), BAD_USAGE)
def test_bad_usage_is_refused_with_the_cause(triga, command, cause):
    run = triga.run(*command.split(), status=2)
    assert cause in run.stderr
    assert run.stdout == ""


def test_a_named_device_that_is_absent_is_an_error(triga, tmp_path):
    without_drivers = ("env", f"OCL_ICD_VENDORS={tmp_path}", "CUDA_VISIBLE_DEVICES=")
    for kind in ("opencl", "cuda"):
        assert (
            kind
            in triga.run(*FOREST, "--devices", f"cpu,{kind}", under=without_drivers, status=2).stderr.lower()
        )


@pytest.mark.parametrize("fault", BAD_TRANSITIONS)
def test_a_bad_file_is_refused_with_its_line_and_leaves_no_output(triga, tmp_path, fault):
    text, place = BAD_TRANSITIONS[fault]
    model = tmp_path / "model.tra"
    model.write_text(text)
    assert place in triga.run("mdp", model, "--discount", 0.9, "-o", tmp_path / "answer.npz", status=2).stderr
    assert list(tmp_path.iterdir()) == [model]


def test_a_cut_off_archive_is_refused(triga, tmp_path):
    path = models.absorbing(20).write_dense(tmp_path / "model.npz")
    path.write_bytes(path.read_bytes()[:5000])
    assert "model.npz" in triga.run("mdp", path, "--discount", 0.9, status=2).stderr


@pytest.mark.parametrize(
    "write", [models.Model.write_dense, models.Model.write_sparse], ids=["dense", "sparse"]
)
@pytest.mark.parametrize(("state", "factor"), [(1, 0.5), (89, np.nan)])
def test_a_bad_row_on_one_rank_stops_all_three_and_keeps_the_old_output(
    triga, tmp_path, write, state, factor
):
    model = models.absorbing(90)
    model.transitions[model.first[state]] *= factor
    path, output = write(model, tmp_path / "model.npz"), tmp_path / "answer.csv"
    output.write_text("yesterday's answer")
    files = set(tmp_path.iterdir())

    run = triga.run("mdp", path, "--discount", 0.9, "--tile-size", "8K", "-o", output, ranks=3, status=2)

    assert run.stderr.count(f"state {state},") == 1
    assert output.read_text() == "yesterday's answer"
    assert set(tmp_path.iterdir()) == files


def test_a_write_that_fails_keeps_the_old_output(triga, tmp_path):
    output = tmp_path / "answer.csv"
    output.write_text("yesterday's answer")
    # A limit on the size of files stands in for a full disk.
    full_disk = ("bash", "-c", 'trap "" XFSZ; ulimit -f 512; exec "$@"', "bash")
    problem = ("mdp", "--example", "random", "--states", 100_000, "--horizon", 1, "--devices", "cpu")

    assert "answer.csv" in triga.run(*problem, "-o", output, under=full_disk, status=1).stderr

    assert output.read_text() == "yesterday's answer"
    assert list(tmp_path.iterdir()) == [output]


def test_a_run_that_does_not_converge_fails_but_reports_what_it_has(triga):
    problem = ("--example", "maze", "--states", 400, "--discount", 0.999, "--minimize", "--method", "value")
    solution = triga.solve(*problem, "--max-iterations", 3, status=1)
    assert solution.result["converged"] is False
    assert solution.result["iterations"] == 3
    assert float(solution.result["error_bound"]) > 1e-6
    assert len(solution.values) == solution.result["states"]
