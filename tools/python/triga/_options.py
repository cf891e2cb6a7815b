"""What a call may use of the machine."""

import math
from collections.abc import Sequence
from typing import TypeAlias, TypedDict, Unpack

from triga import _native
from triga._arguments import Path, path_bytes, real_number, whole_number
from triga._errors import InputError

Settings: TypeAlias = dict[str, object]


class Options(TypedDict, total=False):
    """Keyword arguments of every solver, like the command line's flags. `None` leaves one to Triga."""

    devices: str | Sequence[str] | None
    """"auto", or any of "cpu", "cuda" and "opencl"."""
    cpus: int | None
    sched: str | None
    """A StarPU policy."""
    memory: int | str | None
    """Bytes, or a size such as "8G". Tiles beyond it stream through `scratch`."""
    device_memory: int | str | None
    scratch: Path | None


_defaults: Options = {}


def configure(**options: Unpack[Options]) -> None:
    """Sets the options of every later call that does not give its own."""
    settle(options)
    _defaults.update(options)


def settle(given: Options) -> Settings:
    """The options in one form, so that equal ones compare equal."""
    for name in given.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")
    options: Options = {**_defaults, **given}
    devices, cpus, sched, scratch = (
        options.get("devices"),
        options.get("cpus"),
        options.get("sched"),
        options.get("scratch"),
    )
    if not isinstance(sched, str | None):
        raise TypeError(f"sched must be a name, not {sched!r}")
    kinds = ["auto"] if devices is None else devices.split(",") if isinstance(devices, str) else devices
    return {
        "devices": ",".join(sorted({str(kind).strip() for kind in kinds})),
        "cpus": None if cpus is None else whole_number("cpus", cpus, 1, 2**31 - 1),
        "sched": sched,
        "memory": _size("memory", options.get("memory")),
        "device_memory": _size("device_memory", options.get("device_memory")),
        "scratch": None if scratch is None else path_bytes(scratch),
    }


def checkpoint_settings(folder: Path | None, seconds: float | None) -> Settings:
    if seconds is not None and (
        folder is None or not 0 <= real_number("checkpoint_every", seconds) < math.inf
    ):
        raise InputError("checkpoint_every must be 0 or more seconds, and needs a checkpoint folder")
    return {"checkpoint": None if folder is None else path_bytes(folder), "checkpoint_every": seconds}


def _size(name: str, size: int | str | None) -> int | None:
    if size is None:
        return None
    return _native.parse_bytes(size) if isinstance(size, str) else whole_number(name, size, 1)
