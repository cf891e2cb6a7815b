"""The exceptions. Each is also the one that NumPy or SciPy would raise."""

import re
from typing import TYPE_CHECKING

from numpy.linalg import LinAlgError

if TYPE_CHECKING:
    from triga._hydro import Flow
    from triga.mdp import Solution


class Error(RuntimeError):
    """The run failed, or the problem has no answer."""


class InputError(Error, ValueError):
    """An argument is wrong. The message names it, the place and the cause."""


class SingularMatrixError(Error, LinAlgError):
    """The matrix has no inverse. The message names a row or a column, counted from 1."""


class NotPositiveDefiniteError(Error, LinAlgError):
    """Cholesky was asked for by name, and met a pivot that is not positive."""


class NotConvergedError(Error):
    """An MDP's error bound is above the tolerance. `result` holds what was reached."""

    result: "Solution"


class TangledMeshError(Error):
    """A zone turned inside out. `result` holds the last good state."""

    result: "Flow"


def reword(message: bytes) -> str:
    """A solver's message, with keyword arguments where it names the command line's flags."""
    text = message.decode(errors="replace")
    text = re.sub(r"--(mesh|boundary) (\w+)(?: or (wall))?", _with_choices, text)
    return re.sub(r"(?<!\S)--([a-z][a-z-]*)", lambda flag: flag[1].replace("-", "_"), text)


def _with_choices(flag: re.Match[str]) -> str:
    return f"{flag[1]}=" + " or ".join(repr(choice) for choice in flag.groups()[1:] if choice)
