"""The targets of the performance models: balancing, predictions and simulated clusters."""

from benchmarks.bench import Row
from benchmarks.models import clusters, node, ranks

ROWS: dict[str, Row] = {
    "hybrid": node.hybrid,
    "first-run": node.first_run,
    "policy": node.policy,
    "prediction": node.prediction,
    "slowed-rank": ranks.slowed,
    "simulated-hybrid": clusters.hybrid,
    "simulated-scaling": clusters.scaling,
    "simulated-papers": clusters.papers,
}
