"""Collects the rows' results, and writes them as a table or as JSON."""

import json
import platform
import re
import sys
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from benchmarks.bench import Bench, BenchError, NoPeerError, Ratio, Row
from benchmarks.sampled import range_of


@dataclass
class Result:
    ratios: list[Ratio] = field(default_factory=list)
    error: str | None = None
    skipped: str | None = None


def measure(name: str, row: Row, bench: Bench) -> Result:
    """A row that fails keeps what it had measured, and does not stop the others."""
    print(f"measuring {name}", file=sys.stderr)
    result = Result()
    try:
        for ratio in row(bench):
            result.ratios.append(ratio)
    except BenchError as error:
        result.error = str(error)
    except NoPeerError as error:
        result.skipped = str(error)
    return result


def processor() -> str:
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()


def spread_of(ratio: Ratio) -> str:
    ends = range_of(ratio.value)
    return f"{ends[0]:.2f} to {ends[1]:.2f}" if ends else ""


def as_json(bench: Bench, results: dict[str, Result]) -> str:
    rows = {
        name: {
            "error": result.error,
            "skipped": result.skipped,
            "ratios": [
                vars(ratio) | {"met": ratio.met, "range": range_of(ratio.value)} for ratio in result.ratios
            ],
        }
        for name, result in results.items()
    }
    packages = {package.name: package.version for package in metadata.distributions()}
    setting = {"processor": processor(), "cores": bench.cores, "repeats": bench.repeats, "quick": bench.quick}
    return json.dumps(setting | {"packages": packages, "rows": rows}, indent=2)


def as_table(bench: Bench, results: dict[str, Result]) -> str:
    cells = [("row", "ratio", "measured", "range", "target", "", "of the limit", "detail")]
    for name, result in results.items():
        for ratio in result.ratios:
            target, verdict = f"{ratio.must_be} {ratio.target:.3g}", "met" if ratio.met else "MISSED"
            measured = f"{ratio.value:.3f}", spread_of(ratio)
            cells.append((name, ratio.name, *measured, target, verdict, ratio.limit, ratio.detail))
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    heading = f"{processor()}, {len(bench.cores)} cores, median of {bench.repeats}"
    lines = [heading + (", small sizes that the targets are not meant for" if bench.quick else "")]
    lines += ["  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]
    lines += [f"{name} FAILED: {result.error}" for name, result in results.items() if result.error]
    lines += [f"{name} SKIPPED: {result.skipped}" for name, result in results.items() if result.skipped]
    return "\n".join(lines)
