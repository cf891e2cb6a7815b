"""How tools/bench turns runs into the manual's table, and that its rows notice when nothing took place."""

import os
from dataclasses import replace

import pytest

from benchmarks import checkpoints
from benchmarks.bench import Bench, BenchError, Ratio
from benchmarks.manual import BEGIN, END, HEADLINES, PAGE, as_table, figures_in, rewritten
from benchmarks.models import ranks
from benchmarks.models.workloads import Store
from benchmarks.report import Result
from benchmarks.sampled import Sampled, range_of

EMPTY = f"before\n{BEGIN}{END}after\n"
DENSE, SPARSE, WHOLE = "mdp-dense", "mdp-sparse", "gemm-whole"


def measured(page, machine, row, value, **outcome):
    ratio = Ratio(dict(HEADLINES)[row], value, "at least", 1, "detail")
    return rewritten(page, machine, row, Result([ratio], **outcome))


def lines(page):
    return [(row, figure.cells, figure.machine) for (row, _), figure in figures_in(page).items()]


@pytest.fixture
def bench(triga, tmp_path, monkeypatch):
    monkeypatch.setenv("TRIGA_HOME", triga.environment["TRIGA_HOME"])
    return Bench(triga.program, [min(os.sched_getaffinity(0))], repeats=1, quick=True, scratch=tmp_path)


def test_a_ratio_of_medians_ranges_over_the_ratios_of_its_rounds():
    ratio = Sampled.median([2, 12, 3]) / Sampled.median([1, 3, 3])
    assert (ratio, range_of(ratio)) == (1, (1, 4))
    assert range_of(abs(6 / Sampled.median([2, 12, 3]) - 1)) == (0.5, 2)


def test_rows_that_did_not_run_or_failed_keep_their_figures():
    page = measured(measured(EMPTY, "here", WHOLE, 3), "here", SPARSE, 2)
    page = measured(measured(page, "here", DENSE, 0.5), "here", WHOLE, 9, error="wrong answer")
    assert lines(page) == [
        (DENSE, "0.50 | ≥ 1, **missed** | detail", "here"),
        (SPARSE, "2.00 | ≥ 1 | detail", "here"),
        (WHOLE, "3.00 | ≥ 1 | detail", "here"),
    ]
    assert page.startswith("before\n")
    assert page.endswith("after\n")


def test_each_figure_stands_once_with_the_machine_that_measured_it_last():
    page = measured(measured(EMPTY, "old box", WHOLE, 3), "new box", DENSE, 1)
    assert lines(page) == [
        (DENSE, "1.00 | ≥ 1 | detail", "new box"),
        (WHOLE, "3.00 | ≥ 1 | detail", "old box"),
    ]
    page = measured(page, "new box", WHOLE, 4)
    assert lines(page)[1:] == [(WHOLE, "4.00 | ≥ 1 | detail", "new box")]
    assert "old box" not in page


def test_only_headline_figures_are_written_and_a_missing_one_is_named(capsys):
    page = measured(EMPTY, "here", DENSE, 1)
    assert rewritten(page, "here", DENSE, Result([Ratio("other", 2, "at least", 1, "")])) == page
    assert dict(HEADLINES)[DENSE] in capsys.readouterr().err


def test_the_page_has_the_table_that_would_be_written_and_stays_short_with_every_headline():
    page = PAGE.read_text("utf-8")
    figures = figures_in(page)
    assert f"{BEGIN}{as_table(figures)}{END}" in page
    longest = max(figures.values(), key=lambda figure: len(figure.cells.split()))
    full = {line: figures.get(line, replace(longest, machine="a machine " * 8)) for line in HEADLINES}
    assert len(page.replace(as_table(figures), as_table(full)).split()) < 2500


@pytest.mark.parametrize(("interval", "saves_midway"), [(0.001, True), (3600, False)])
def test_the_checkpoint_at_the_end_is_not_counted(bench, interval, saves_midway):
    _, count = checkpoints.with_checkpoints(bench, ["hydro", "--example", "sedov", "--zones", 20], interval)
    assert count > 0 if saves_midway else count == 0


def test_a_run_that_ends_before_its_rank_is_slowed_is_an_error(bench):
    run = ["mdp", "--example", "forest", "--states", 10, "--horizon", 1]
    with pytest.raises(BenchError, match="ended before its rank was slowed"):
        ranks.run_slowed(Store(bench, os.environ["TRIGA_HOME"]), run, delay=3600)
