"""The speed and memory targets of `triga solve`.

Each side runs in a new process. The peers take their fastest ordering and thread count on the smaller cube,
but CHOLMOD takes nested dissection on the larger one. `models-hybrid` measures the solver with PoCL.

The cubes get the ordering by level sets, which other meshes do not. With `--ordering metis`, single runs at
60^3 on two cores of an AMD EPYC with AVX2 take 5.6 s and 1,151 MiB for Poisson, and 8.3 s and 1,938 MiB for
convection: about twice as long.
"""

from benchmarks.bench import Row
from benchmarks.solve import rows

ROWS: dict[str, Row] = {
    "cholesky": rows.cholesky,
    "lu": rows.lu,
    "collection": rows.collection,
}
