"""Measures Triga and its peers in one run on the same cores, and prints each ratio beside its target."""

import argparse
import importlib
import os
import sys
import tempfile
from pathlib import Path

from benchmarks import SOLVERS, manual, report
from benchmarks.bench import Bench, Row


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="a row, or the start of its name; default all")
    parser.add_argument("--list", action="store_true", help="name the rows and stop")
    parser.add_argument("--json", action="store_true", help="print one JSON object in place of the table")
    parser.add_argument("--quick", action="store_true", help="small sizes, to try the benchmarks themselves")
    parser.add_argument("--write", action="store_true", help="put headline figures into docs/performance.md")
    parser.add_argument("--check", action="store_true", help="exit with 1 when a target is missed")
    parser.add_argument("--cores", type=int, metavar="N", help="cores for both sides; default all")
    parser.add_argument("--repeats", type=int, metavar="N", help="runs behind each median; default 3")
    parser.add_argument("--scratch", type=Path, metavar="DIR", help="keep the models here for the next run")
    parser.add_argument("--lulesh", type=Path, metavar="FILE", help="a LULESH binary, for hydro-lulesh")
    arguments = parser.parse_args()
    if arguments.lulesh and not (arguments.lulesh.is_file() and os.access(arguments.lulesh, os.X_OK)):
        parser.error(f"--lulesh: {arguments.lulesh} is not a program")
    if arguments.write and arguments.quick:
        parser.error("--write takes real figures, which --quick does not give")
    available = len(os.sched_getaffinity(0))
    if arguments.cores is not None and not 1 <= arguments.cores <= available:
        parser.error(f"--cores must be from 1 to {available}")
    if arguments.repeats is not None and arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    return arguments


def claim_cores(count: int | None) -> list[int]:
    """Confines this process and its children. Peers size their thread pools on import, so call this first."""
    cores = sorted(os.sched_getaffinity(0))[:count]
    os.sched_setaffinity(0, cores)
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
        os.environ[variable] = str(len(cores))
    return cores


def choose_rows(prefixes: list[str]) -> dict[str, Row]:
    rows = {
        f"{solver}-{name}": row
        for solver in SOLVERS
        for name, row in importlib.import_module(f"benchmarks.{solver}").ROWS.items()
    }
    for prefix in prefixes:
        if not any(name.startswith(prefix) for name in rows):
            print(f"tools/bench: no row '{prefix}'; there are: {' '.join(rows)}", file=sys.stderr)
            sys.exit(2)
    return {name: row for name, row in rows.items() if not prefixes or name.startswith(tuple(prefixes))}


def main() -> int:
    arguments = parse_arguments()
    cores = claim_cores(arguments.cores)
    rows = choose_rows(arguments.rows)
    if arguments.list:
        print("\n".join(f"{name:26} {row.__doc__}" for name, row in rows.items()))
        return 0

    # The models take gigabytes, and /tmp is often in memory.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=os.environ["TRIGA_CACHE"]) as temporary:
        scratch = arguments.scratch or Path(temporary)
        scratch.mkdir(parents=True, exist_ok=True)
        repeats = arguments.repeats or (1 if arguments.quick else 3)
        program, lulesh = Path(os.environ["TRIGA_PROGRAM"]), arguments.lulesh and arguments.lulesh.resolve()
        bench = Bench(program, cores, repeats, arguments.quick, scratch.resolve(), lulesh)
        results = {}
        for name, row in rows.items():
            results[name] = report.measure(name, row, bench)
            if arguments.write:
                manual.write(bench, name, results[name])

    print(report.as_json(bench, results) if arguments.json else report.as_table(bench, results))
    failed = any(result.error for result in results.values())
    missed = any(not ratio.met for result in results.values() for ratio in result.ratios)
    return 1 if failed or (arguments.check and missed) else 0


if __name__ == "__main__":
    sys.exit(main())
