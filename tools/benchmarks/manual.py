"""Writes the headline figures into the manual's page, between two marks.

The table has one line for each of `HEADLINES`, from its latest measurement. A letter on the line says which
machine and version that was, so a run of some rows leaves the others as they are, wherever they were
measured.
"""

import re
import string
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.bench import Bench, Ratio
from benchmarks.report import Result, processor, spread_of

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs/performance.md"
BEGIN, END = "<!-- tools/bench --write begins -->\n", "<!-- tools/bench --write ends -->\n"
HEADING = "| Row | Ratio | Measured | Target | Detail | Machine |\n" + "|---" * 6 + "|\n"

# The rows and ratios that a user would choose by, in the table's order.
HEADLINES = [
    ("mdp-dense", "speed over NumPy"),
    ("mdp-sparse", "speed over SciPy"),
    ("mdp-solve-maze", "speed over mdpsolver, discount 0.999"),
    ("mdp-solve-maze", "speed over quantecon, discount 0.999"),
    ("gemm-compute", "rate over one dgemm call"),
    ("gemm-out-of-core", "speed over that in memory"),
    ("gemm-whole", "speed over SciPy"),
    ("advect-2d-large", "rate over PyMPDATA's, 4096x4096 basic"),
    ("advect-3d", "rate over PyMPDATA's, 256x128x64 basic"),
    ("advect-cores", "two cores over one, 4096x4096 basic"),
    ("solve-cholesky", "poisson60 on 1: speed over CHOLMOD"),
    ("solve-cholesky", "poisson60: peak memory over MUMPS"),
    ("solve-lu", "convection60: speed over MUMPS"),
    ("solve-collection", "mean speed over UMFPACK"),
    ("hydro-lulesh", "rate over LULESH's, 90^3"),
    ("hydro-cores", "two cores over one, 90^3"),
    ("hydro-memory", "bytes a zone, ale, 90^3"),
    ("vectors-avx512", "speed over AVX2, gemm"),
    ("vectors-avx512", "speed over AVX2, advect"),
    ("models-prediction", "error of the dry run, solve"),
    ("models-prediction", "error of the dry run, hydro"),
    ("models-slowed-rank-mdp", "time over an even split's, slowed from the start"),
    ("models-slowed-rank-hydro", "time over an even split's, slowed from the start"),
    ("models-simulated-papers", "simulated: hybrid over GPUs alone, advect on cane"),
    ("models-simulated-papers", "simulated: hybrid over GPUs alone, hydro on rzhasgpu"),
    ("checkpoints-cost-hydro", "time with checkpoints over without"),
]


@dataclass(frozen=True)
class Figure:
    # The table's cells from Measured to Detail.
    cells: str
    machine: str


Figures = dict[tuple[str, str], Figure]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def describe_machine(bench: Bench) -> str:
    facts = Path("/proc/cpuinfo").read_text()
    vectors = "AVX-512" if " avx512bw" in facts else "AVX2" if " avx2" in facts else "narrow vectors"
    kind = "virtual " if " hypervisor" in facts else ""
    version = output_of(bench.program, "--version")
    # The checkout's commit says nothing about a program from elsewhere.
    is_built_here = bench.program.resolve().is_relative_to(ROOT)
    if is_built_here and (commit := output_of("git", "-C", ROOT, "rev-parse", "--short", "HEAD")):
        version += f" at commit {commit}"
    return f"{len(bench.cores)} {kind}cores ({processor()}, {vectors}), {version}, {bench.repeats} rounds"


def cells_of(ratio: Ratio) -> str:
    measured = f"{ratio.value:.2f}" if ratio.value < 100 else f"{ratio.value:.0f}"
    if spread := spread_of(ratio):
        measured += f" ({spread})"
    target = f"{'≥' if ratio.must_be == 'at least' else '≤'} {ratio.target:.3g}"
    return f"{measured} | {target}{'' if ratio.met else ', **missed**'} | {ratio.detail}"


def figures_in(table: str) -> Figures:
    machines = dict(re.findall(r"^- ([A-Z]): (.*)$", table, re.MULTILINE))
    lines = re.findall(r"^\| `(.*?)` \| (.*?) \| (.*) \| ([A-Z]) \|$", table, re.MULTILINE)
    return {(row, ratio): Figure(cells, machines[letter]) for row, ratio, cells, letter in lines}


def as_table(figures: Figures) -> str:
    letters: dict[str, str] = {}
    lines = ""
    for row, ratio in HEADLINES:
        if figure := figures.get((row, ratio)):
            letter = letters.setdefault(figure.machine, string.ascii_uppercase[len(letters)])
            lines += f"| `{row}` | {ratio} | {figure.cells} | {letter} |\n"
    legend = "".join(f"- {letter}: {machine}\n" for machine, letter in letters.items())
    return f"\n{HEADING}{lines}\n{legend}\n"


def rewritten(page: str, machine: str, row: str, result: Result) -> str:
    """A row that failed or was skipped keeps the figures that it had."""
    if result.error or result.skipped:
        return page
    before, rest = page.split(BEGIN)
    table, after = rest.split(END)
    measured = {(row, ratio.name): Figure(cells_of(ratio), machine) for ratio in result.ratios}
    for headline in HEADLINES:
        if headline[0] == row and headline not in measured:
            print(f"tools/bench: {row} gave no '{headline[1]}', so that line is not updated", file=sys.stderr)
    return f"{before}{BEGIN}{as_table(figures_in(table) | measured)}{END}{after}"


def write(bench: Bench, row: str, result: Result) -> None:
    PAGE.write_text(rewritten(PAGE.read_text("utf-8"), describe_machine(bench), row, result), "utf-8")
