"""Writes results into the manual's page, between two marks, and keeps the rows that were not run."""

import re
from pathlib import Path

from benchmarks.bench import Bench, Ratio
from benchmarks.report import Result, processor, spread_of

PAGE = Path(__file__).resolve().parents[2] / "docs/performance.md"
BEGIN, END = "<!-- tools/bench --write begins -->\n", "<!-- tools/bench --write ends -->\n"
HEADING = "| Row | Ratio | Measured | Range | Target | Of the limit | Detail |\n" + "|---" * 7 + "|\n"


def describe_machine(bench: Bench) -> str:
    facts = Path("/proc/cpuinfo").read_text()
    vectors = "AVX-512" if " avx512bw" in facts else "AVX2" if " avx2" in facts else "narrow vectors"
    kind = "virtual " if " hypervisor" in facts else ""
    cores = f"{len(bench.cores)} {kind}cores"
    return f"Measured on {cores} ({processor()}, {vectors}), as medians of {bench.repeats} rounds.\n"


def as_line(row: str, ratio: Ratio) -> str:
    target = f"{'≥' if ratio.must_be == 'at least' else '≤'} {ratio.target:g}" + (
        "" if ratio.met else ", **missed**"
    )
    measured = f"{ratio.value:.2f}" if ratio.value < 100 else f"{ratio.value:.0f}"
    cells = [f"`{row}`", ratio.name, measured, spread_of(ratio), target, ratio.limit, ratio.detail]
    return f"| {' | '.join(cells)} |\n"


def rewritten(page: str, machine: str, order: list[str], results: dict[str, Result]) -> str:
    """Figures of another machine are dropped. A row that failed or was skipped keeps those that it had."""
    before, rest = page.split(BEGIN)
    old, after = rest.split(END)
    tables: dict[str, str] = {}
    for row in order:
        result = results.get(row)
        if result and not result.error and not result.skipped:
            lines = [as_line(row, ratio) for ratio in result.ratios]
        else:
            lines = re.findall(rf"^\| `{re.escape(row)}` .*\n", old, re.MULTILINE) if machine in old else []
        group = row.split("-")[0]
        tables[group] = tables.get(group, "") + "".join(lines)
    body = "".join(f"\n### {group}\n\n{HEADING}{lines}" for group, lines in tables.items() if lines)
    return f"{before}{BEGIN}\n{machine}{body}\n{END}{after}"


def write(bench: Bench, order: list[str], results: dict[str, Result]) -> None:
    PAGE.write_text(rewritten(PAGE.read_text("utf-8"), describe_machine(bench), order, results), "utf-8")
