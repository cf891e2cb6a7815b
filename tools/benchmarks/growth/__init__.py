"""How time and memory grow when a job becomes ten times as large."""

from benchmarks.bench import Row
from benchmarks.growth import jobs
from benchmarks.growth.measure import row_of

ROWS: dict[str, Row] = {
    "mdp": row_of("mdp", jobs.prism_model, jobs.drn_model, jobs.cassandra_model, jobs.sparse_arrays),
    "gemm": row_of("gemm", jobs.text_product, jobs.coordinates_to_tiles),
    "advect": row_of("advect", jobs.tracer),
    "solve": row_of("solve", jobs.banded_system),
    "poisson": row_of("poisson", jobs.strip_mesh),
    "hydro": row_of("hydro", jobs.shock_tube),
}
