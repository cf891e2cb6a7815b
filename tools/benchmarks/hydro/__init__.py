"""The speed targets of `triga hydro`."""

from benchmarks.bench import Row
from benchmarks.hydro import sedov

ROWS: dict[str, Row] = {"lulesh": sedov.beside_lulesh, "cores": sedov.cores, "memory": sedov.memory}
