"""How tools/bench turns runs into the manual's tables."""

from benchmarks.bench import Ratio
from benchmarks.manual import BEGIN, END, rewritten
from benchmarks.report import Result
from benchmarks.sampled import Sampled, range_of

PAGE = f"before\n{BEGIN}{END}after\n"
ORDER = ["mdp-dense", "mdp-sparse", "gemm-text"]


def result(value):
    return Result([Ratio("speed", value, "at least", 1, "detail")])


def test_a_ratio_of_medians_ranges_over_the_ratios_of_its_rounds():
    ratio = Sampled.median([2, 12, 3]) / Sampled.median([1, 3, 3])
    assert (ratio, range_of(ratio)) == (1, (1, 4))
    assert range_of(abs(6 / Sampled.median([2, 12, 3]) - 1)) == (0.5, 2)


def test_rows_that_did_not_run_or_failed_keep_their_figures():
    first = rewritten(PAGE, "A\n", ORDER, {"gemm-text": result(3), "mdp-sparse": result(2)})
    second = rewritten(first, "A\n", ORDER, {"mdp-dense": result(0.5), "gemm-text": Result(error="no")})
    rows = [line.split(" | ")[2:5] for line in second.splitlines() if line.startswith("| `")]
    assert rows == [["0.50", "", "≥ 1, **missed**"], ["2.00", "", "≥ 1"], ["3.00", "", "≥ 1"]]
    assert second.startswith("before\n")
    assert second.endswith("after\n")


def test_figures_of_two_machines_are_never_mixed():
    first = rewritten(PAGE, "A\n", ORDER, {"gemm-text": result(3)})
    assert "gemm-text" not in rewritten(first, "B\n", ORDER, {"mdp-dense": result(1)})
