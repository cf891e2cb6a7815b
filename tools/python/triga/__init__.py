"""Triga's solvers on NumPy and SciPy objects. See docs/python.md in its source."""

from triga import _native, mdp
from triga._advect import Transport, advect
from triga._errors import (
    Error,
    InputError,
    NotConvergedError,
    NotPositiveDefiniteError,
    SingularMatrixError,
    TangledMeshError,
)
from triga._factorize import Factorization, factorize
from triga._gemm import gemm
from triga._hydro import Flow, Gas, hydro
from triga._options import Options, configure

__version__ = _native.version
__all__ = [
    "Error",
    "Factorization",
    "Flow",
    "Gas",
    "InputError",
    "NotConvergedError",
    "NotPositiveDefiniteError",
    "Options",
    "SingularMatrixError",
    "TangledMeshError",
    "Transport",
    "advect",
    "configure",
    "factorize",
    "gemm",
    "hydro",
    "mdp",
]
