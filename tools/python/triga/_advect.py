"""Tracer transport with MPDATA."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from triga._arguments import Array, Path, choice, real_array, real_number, whole_number
from triga._errors import InputError
from triga._options import Options, checkpoint_settings, settle
from triga._service import service

Boundary: TypeAlias = Literal["periodic", "open", "wall"]
Form: TypeAlias = Literal["density", "mixing-ratio"]


@dataclass(frozen=True, eq=False)
class Transport:
    """The result of `advect`. NumPy's functions take it for `psi`."""

    psi: NDArray[np.floating[Any]]
    mass_change: float
    """Of the sum of G psi, relative to the first sum of G |psi|."""
    courant: float
    """The largest of any cell, for a whole step."""
    substeps: int
    resumed_from: int | None
    """Where the checkpoint stood that the run went on from."""
    snapshots: NDArray[np.floating[Any]] | None
    """With `snapshot_every`: the start, every so many steps and the end, along a first axis."""

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.psi, dtype) if copy else np.asarray(self.psi, dtype)


def advect(
    psi: ArrayLike,
    courant: Sequence[ArrayLike] | ArrayLike,
    steps: int,
    *,
    form: Form = "density",
    inflow: float | None = None,
    iterations: int = 2,
    nonoscillatory: bool = False,
    infinite_gauge: bool = False,
    variable_sign: bool = False,
    divergent_flow: bool = False,
    boundary: Boundary | Sequence[Boundary] = "periodic",
    g_factor: ArrayLike | None = None,
    substep: bool = False,
    snapshot_every: int | None = None,
    dtype: DTypeLike = np.float64,
    checkpoint: Path | None = None,
    checkpoint_every: float | None = None,
    **options: Unpack[Options],
) -> Transport:
    """Carries `psi`, of one to three axes, through `steps` steps.

    `courant` has G u dt / dx for each axis: a number, or an array on the faces, which is one longer than
    `psi` along that axis. A density piles up where the wind converges, and a mixing ratio does not. Open
    edges let in `inflow`, or else the first values of `psi` along them. `iterations=1` is donor-cell. Steps
    are divided until they are stable, and with `substep` until the Courant number is at most 0.5.
    """
    settings = settle(options)
    tracer = real_array("psi", psi)
    if not 1 <= tracer.ndim <= 3 or tracer.size == 0:
        raise InputError(f"psi has the shape {tracer.shape}; it must have 1, 2 or 3 axes, and cells")
    winds = _winds(courant, tracer.shape)
    sizes = None if g_factor is None else _field("g_factor", g_factor, tracer.shape, "like psi")
    names = [boundary] * tracer.ndim if isinstance(boundary, str) else list(boundary)
    if len(names) != tracer.ndim:
        raise InputError(f"boundary names {len(names)} boundaries for {tracer.ndim} axes")
    boundaries = [choice("boundary", name, ("periodic", "open", "wall")) for name in names]
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise TypeError(f"dtype must be float32 or float64, not {np.dtype(dtype)}")

    steps = whole_number("steps", steps, 0)
    every = None if snapshot_every is None else whole_number("snapshot_every", snapshot_every, 1)
    scheme = {
        "steps": steps,
        "form": choice("form", form, ("density", "mixing-ratio")),
        "inflow": None if inflow is None else real_number("inflow", inflow),
        "snapshot_every": every,
        "iterations": whole_number("iterations", iterations, 1, 100),
        "nonoscillatory": bool(nonoscillatory),
        "infinite_gauge": bool(infinite_gauge),
        "variable_sign": bool(variable_sign),
        "divergent_flow": bool(divergent_flow),
        "substep": bool(substep),
        **checkpoint_settings(checkpoint, checkpoint_every),
    }
    out = np.empty((1 if every is None else 1 + -(-steps // every), *tracer.shape), dtype)
    summary = service.run(
        settings, lambda workers: workers.transport(tracer, winds, sizes, boundaries, scheme, out)
    )
    return Transport(psi=out[-1], snapshots=None if every is None else out, **summary)


def _winds(courant: Any, shape: tuple[int, ...]) -> list[Array]:
    is_listed = isinstance(courant, Sequence) or np.ndim(courant) > 0
    if len(shape) == 1 and not (is_listed and len(courant) == 1):
        courant = [courant]
    elif not is_listed or len(courant) != len(shape):
        raise InputError(f"courant must hold {len(shape)} arrays or numbers, one for each axis of psi")
    return [
        _field(
            f"courant[{axis}]",
            wind,
            (*shape[:axis], shape[axis] + 1, *shape[axis + 1 :]),
            f"one longer along axis {axis} than psi",
        )
        for axis, wind in enumerate(courant)
    ]


def _field(name: str, value: ArrayLike, shape: tuple[int, ...], reason: str) -> Array:
    array = real_array(name, value)
    if array.shape not in ((), shape):
        raise InputError(f"{name} has the shape {array.shape}, but must have {shape}, {reason}")
    return np.broadcast_to(array, shape)
