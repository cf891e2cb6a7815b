"""The speed targets of `triga advect`."""

from benchmarks.advect import costs, speeds
from benchmarks.bench import Row

ROWS: dict[str, Row] = {
    "2d-small": speeds.small,
    "2d-large": speeds.large,
    "3d": speeds.solid,
    "cores": costs.cores,
    "size": costs.size,
    "memory": costs.memory,
    "devices": costs.devices,
}
