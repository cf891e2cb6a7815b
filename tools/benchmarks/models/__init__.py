"""The targets of the performance models: balancing, predictions and simulated clusters."""

from benchmarks.bench import Row
from benchmarks.models import clusters, many_cores, node, ranks
from benchmarks.models.workloads import WORKLOADS

ROWS: dict[str, Row] = {
    "hybrid": node.hybrid,
    "first-run": node.first_run,
    "policy": node.policy,
    "prediction": node.prediction,
    **{f"slowed-rank-{workload.solver}": ranks.row_of(workload) for workload in WORKLOADS},
    "feeding": many_cores.feeding,
    "simulated-cores": many_cores.speed_up,
    "simulated-hybrid": clusters.hybrid,
    "simulated-scaling": clusters.scaling,
    "simulated-papers": clusters.papers,
}
