"""`triga compare` times each policy, and a failure costs only its own row."""

import csv
import statistics
from xml.etree import ElementTree

import pytest

from driver import FOREST, strict_json


def compare(triga, flags, *solver, **how):
    return strict_json(triga.run("compare", "--json", *flags.split(), "--", *solver, **how).stdout)["result"]


@pytest.mark.parametrize("ranks", [1, 2])
def test_each_policy_and_set_of_devices_gets_a_row(triga, ranks):
    flags = "--sched eager,pheft,dmda --devices cpu --devices cpu,opencl --repeat 2"
    result = compare(triga, flags, *FOREST, ranks=ranks)
    runs = {(run["scheduler"], run["devices"]): run for run in result["runs"]}
    assert len(runs) == 6
    for (scheduler, devices), run in runs.items():
        if scheduler == "pheft":
            assert "not a scheduler for general task graphs" in run["error"]
            continue
        assert len(run["seconds"]) == 2
        assert run["median_seconds"] == pytest.approx(statistics.median(run["seconds"]))
        assert run["over_lower_bound"] >= 1
        assert 0 <= run["idle_share"] < 1
        assert (run["bytes_moved"]["device"] > 0) == (devices != "cpu")
        assert (run["bytes_moved"]["network"] > 0) == (ranks > 1)
    assert result["best"]["median_seconds"] == min(run["median_seconds"] or 1e9 for run in runs.values())


def test_the_files_say_what_the_table_says(triga, tmp_path):
    outputs = " ".join(f"-o {tmp_path}/runs.{extension}" for extension in ("csv", "json", "svg"))
    result = compare(triga, f"--repeat 1 --sched lws,=<b>& {outputs}", *FOREST)
    assert strict_json((tmp_path / "runs.json").read_text()) == result
    with (tmp_path / "runs.csv").open(newline="") as file:
        good, bad = csv.DictReader(file)
    assert float(good["median_seconds"]) == result["runs"][0]["median_seconds"]
    assert bad["scheduler"] == "'=<b>&"
    assert "=<b>& on auto" in [label.text for label in ElementTree.parse(tmp_path / "runs.svg").iter()]


def test_the_default_policies_all_run(triga):
    runs = compare(triga, "--repeat 1", *FOREST)["runs"]
    assert [run["scheduler"] for run in runs if "error" not in run] == [
        "eager",
        "lws",
        "dmda",
        "dmdas",
        "heteroprio",
    ]


def test_a_launcher_may_start_a_single_rank(triga):
    result = compare(triga, "--sched lws --repeat 1", *FOREST, under=["timeout", 60, "mpirun", "-n", 1])
    assert result["best"]["scheduler"] == "lws"


def test_a_run_that_takes_too_long_is_stopped(triga):
    endless = ("mdp", "--example", "forest", "--horizon", 10**9)
    result = compare(triga, "--sched lws --repeat 1 --timeout 0.3", *endless, status=1)
    assert "too long" in result["runs"][0]["error"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("compare", "give a solver"),
        ("compare -- devices", "give a solver"),
        ("compare -- mdp --example forest", "no objective"),
        ("compare --repeat 0 -- mdp --example forest --horizon 1", "--repeat"),
        ("compare --sched lws -- mdp absent.npz --horizon 1", "absent.npz"),
        ("compare -o runs.txt -- mdp --example forest --horizon 1", ".csv, .json or .svg"),
    ],
)
def test_bad_usage_is_refused(triga, words, cause):
    assert cause in triga.run(*words.split(), status=2).stderr
