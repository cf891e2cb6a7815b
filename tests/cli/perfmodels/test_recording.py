"""`--trace`, `--report` and `--analyse` describe the run that took place."""

import itertools
import re
from collections import defaultdict

import pytest

from driver import FOREST, strict_json

WAVES = ("advect", "--example", "waves", "--cells", "200,100", "--steps", 20, "--steps-per-exchange", 1)


def slices_by_thread(path):
    threads = defaultdict(list)
    for event in strict_json(path.read_text())["traceEvents"]:
        if event["ph"] == "X":
            threads[event["pid"], event["tid"]].append(event)
    return threads


def data_of(page):
    return strict_json(re.search(r'type="application/json">(.*?)</script>', page, re.DOTALL)[1])


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_trace_holds_every_task_and_message_once(triga, tmp_path, ranks):
    report = triga.report(*WAVES, "--tile-size", "64K", "--trace", tmp_path / "t.json", ranks=ranks)
    threads = slices_by_thread(tmp_path / "t.json")
    events = list(itertools.chain(*threads.values()))
    tasks = [event for event in events if event["cat"] == "task"]
    assert len(tasks) == sum(worker["tasks"] for worker in report["workers"])
    busy = sum(worker["busy_seconds"] for worker in report["workers"])
    assert sum(task["dur"] for task in tasks) / 1e6 == pytest.approx(busy, rel=0.01)
    sent = sum(event["args"]["bytes"] for event in events if event["cat"] == "message")
    assert sent == report["bytes_moved"]["network"]
    assert {rank for rank, _ in threads} == set(range(ranks))
    for slices in threads.values():
        assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-4 for a, b in itertools.pairwise(slices))


def test_the_ranks_of_a_trace_share_one_clock(triga, tmp_path):
    """With one tile each, neither rank can begin a step before the other has ended the last."""
    triga.run(*WAVES, "--cpus", 1, "--trace", tmp_path / "t.json", ranks=2)
    threads = slices_by_thread(tmp_path / "t.json")
    steps = [[task for task in threads[rank, 1] if task["name"] == "advect_steps_double"] for rank in (0, 1)]
    for mine, theirs in (steps, steps[::-1]):
        assert len(mine) == 20
        assert all(a["ts"] + a["dur"] < b["ts"] + 1 for a, b in zip(mine, theirs[1:], strict=False))


def test_the_bound_is_the_work_over_the_workers_or_the_longest_chain(triga):
    wide = triga.report(*WAVES, "--tile-size", "16K", "--devices", "cpu", "--cpus", 1, "--analyse")[
        "analysis"
    ]
    assert wide["lower_bound_seconds"] == pytest.approx(sum(kernel["seconds"] for kernel in wide["kernels"]))
    assert wide["longest_chain_seconds"] < wide["lower_bound_seconds"] <= wide["seconds"]

    chain = triga.report(*WAVES, "--tile-size", "1G", "--devices", "cpu", "--cpus", 2, "--analyse")[
        "analysis"
    ]
    assert chain["longest_chain_seconds"] == pytest.approx(
        sum(kernel["seconds"] for kernel in chain["kernels"])
    )
    assert chain["lower_bound_seconds"] == chain["longest_chain_seconds"]
    assert chain["idle_share"] >= 0.5


def test_a_report_is_one_file_in_which_the_users_text_stays_text(triga, tmp_path):
    name = "<script>alert(1)<!--.csv"
    report = triga.report(*FOREST, "-o", tmp_path / name, "--report", tmp_path / "r.html", ranks=2)
    page = (tmp_path / "r.html").read_text()
    assert "<script>alert" not in page
    assert not re.search(r"https?:|src=", page)
    data = data_of(page)
    assert name in data["run"]["command_line"]
    recorded = sum(len(trace["tasks"]) // 6 for trace in data["traces"])
    assert recorded == sum(worker["tasks"] for worker in report["workers"])


def test_a_run_that_does_not_converge_still_gets_its_report(triga, tmp_path):
    triga.run(*FOREST, "--max-iterations", 1, "--report", tmp_path / "r.html", status=1)
    assert not data_of((tmp_path / "r.html").read_text())["run"]["result"]["converged"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--trace absent/t.json", "absent/t.json"),
        ("--report model.npz", "must end in .html"),
        ("--trace t.json --dry-run", "excludes"),
    ],
)
def test_a_file_that_cannot_be_written_is_refused_before_the_run(triga, flags, cause):
    assert cause in triga.run(*FOREST, *flags.split(), status=2).stderr
