"""Shock hydrodynamics."""

import json
import numbers
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import NDArray

from triga._arguments import Path, choice, path_bytes, whole_number
from triga._errors import InputError, TangledMeshError, reword
from triga._options import Options, checkpoint_settings, settle
from triga._service import service

EXAMPLES = ("sedov", "sod", "noh")
MESHES = ("auto", "lagrangian", "ale", "eulerian")
# In the solver's order, and whether each is a vector.
FIELDS = {
    "center": True,
    "volume": False,
    "density": False,
    "pressure": False,
    "specific_energy": False,
    "velocity": True,
    "node_position": True,
    "node_velocity": True,
}


@dataclass(frozen=True, eq=False)
class Gas:
    """The state at one time. Zones and nodes are in C order, so `density.reshape(shape)` is the grid."""

    shape: tuple[int, int, int]
    time: float
    cycles: int
    center: NDArray[np.float64]
    volume: NDArray[np.float64]
    density: NDArray[np.float64]
    pressure: NDArray[np.float64]
    specific_energy: NDArray[np.float64]
    velocity: NDArray[np.float64]
    node_position: NDArray[np.float64]
    node_velocity: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Flow(Gas):
    """The result of `hydro`: the last state, and how it came about."""

    mass_change: float
    energy_change: float
    folded_zones: int
    relaxed_zones: int
    resumed_from: int | None
    """Where the checkpoint stood that the run went on from."""
    snapshots: tuple[Gas, ...]
    """If asked for: the start, each output time and the end."""


def hydro(
    problem: Path | Mapping[str, object],
    *,
    zones: int | Sequence[int] | None = None,
    mesh: Literal["auto", "lagrangian", "ale", "eulerian"] | None = None,
    max_cycles: int | None = None,
    snapshots: bool = False,
    checkpoint: Path | None = None,
    checkpoint_every: float | None = None,
    **options: Unpack[Options],
) -> Flow:
    """Runs "sedov", "sod" or "noh", a problem file, or a dictionary with that file's tables.

    `zones`, along every edge or along each of three, and `mesh` replace the problem's.
    """
    settings = settle(options)
    if isinstance(problem, Mapping):
        lines = (f"{json.dumps(key)} = {_toml(value)}\n" for key, value in problem.items())
        kind, source = "text", "".join(lines).encode()
    else:
        kind, source = "example" if problem in EXAMPLES else "path", path_bytes(problem)
    counts: Any = zones
    if zones is not None:
        counts = [
            whole_number("zones", count, 1) for count in ([counts] * 3 if np.ndim(zones) == 0 else counts)
        ]
        if len(counts) != 3:
            raise InputError(f"zones must be one count or three, not {len(counts)}")
    method = {
        "zones": counts,
        "mesh": None if mesh is None else MESHES[choice("mesh", mesh, MESHES)],
        "max_cycles": None if max_cycles is None else whole_number("max_cycles", max_cycles, 0),
        "snapshots": bool(snapshots),
        **checkpoint_settings(checkpoint, checkpoint_every),
    }
    try:
        found = service.run(settings, lambda workers: workers.simulate_gas(kind, source, method))
    except InputError as error:
        # A dictionary has no lines.
        raise InputError(re.sub(r"^problem:\d+:", "problem:", str(error))) from None

    shape = tuple(found.pop("shape"))
    states = [_state(shape, *snapshot) for snapshot in found.pop("snapshots")]
    failure = found.pop("failure")
    flow = Flow(**states[-1], **found, snapshots=tuple(Gas(**state) for state in states if snapshots))
    if failure:
        tangle = TangledMeshError(reword(failure))
        tangle.result = flow
        raise tangle
    return flow


def _state(shape: tuple[int, ...], time: float, cycles: int, fields: list[NDArray[Any]]) -> dict[str, Any]:
    arrays = {
        name: field.reshape(-1, 3) if FIELDS[name] else field
        for name, field in zip(FIELDS, fields, strict=True)
    }
    return {"shape": shape, "time": time, "cycles": cycles, **arrays}


def _toml(value: Any) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, numbers.Real):
        return repr(value if isinstance(value, int) and abs(value) < 2**53 else float(value))
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(str(key))} = {_toml(part)}" for key, part in value.items()) + "}"
    if isinstance(value, Sequence):
        return "[" + ", ".join(map(_toml, value)) + "]"
    raise TypeError(f"a problem holds numbers, text, lists and dictionaries, not {value!r}")
