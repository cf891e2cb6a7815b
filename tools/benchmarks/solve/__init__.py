"""The speed and memory targets of `triga solve`."""

from benchmarks.bench import Row
from benchmarks.solve import rows

ROWS: dict[str, Row] = {
    "cholesky": rows.cholesky,
    "lu": rows.lu,
    "collection": rows.collection,
    "pocl": rows.beside_pocl,
}
