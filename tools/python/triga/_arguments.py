"""Checks of arguments. Arrays are passed on as they lie wherever that can be done."""

import numbers
import operator
import os
from collections.abc import Sequence
from typing import Any, Protocol, SupportsIndex, TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray

from triga._errors import InputError

Array: TypeAlias = NDArray[Any]
Path: TypeAlias = str | os.PathLike[str]


class Sparse(Protocol):
    """Any of SciPy's sparse matrices and arrays."""

    def tocsr(self) -> Any: ...


Matrix: TypeAlias = ArrayLike | Sparse


def is_sparse(value: object) -> bool:
    return bool(scipy.sparse.issparse(value))


def real_array(name: str, value: Any) -> Array:
    if is_sparse(value):
        value = value.toarray()
    if np.ma.is_masked(value):
        raise InputError(f"{name} has masked elements; fill them first")
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InputError(f"{name} is not an array: {error}") from None
    if array.dtype == object and all(isinstance(element, numbers.Real) for element in array.flat):
        array = array.astype(np.float64)
    require_real(name, array)
    return array


def require_real(name: str, array: Any) -> None:
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} has the type {array.dtype}, not a type of real numbers")


def square_rows(name: str, value: Any) -> Any:
    """A square matrix as compressed rows, which share the memory of `value` if they can."""
    matrix: Any = value if is_sparse(value) else real_array(name, value)
    require_real(name, matrix)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"{name} has the shape {matrix.shape}, not that of a square matrix")
    if matrix.shape[0] >= 2**31:
        raise InputError(f"{name} has {matrix.shape[0]} rows; the most is 2^31 - 1")
    if not is_sparse(matrix):
        return scipy.sparse.csr_array(matrix.astype(np.float64, copy=False))
    try:
        if matrix.format in ("csr", "csc"):
            # SciPy converts without looking at the indices, and its check changes the object.
            parts = (matrix.data, matrix.indices, matrix.indptr)
            matrix = getattr(scipy.sparse, f"{matrix.format}_array")(parts, shape=matrix.shape, copy=False)
            matrix.check_format(full_check=True)
    except ValueError as error:
        raise InputError(f"{name} is not a valid sparse matrix: {error}") from None
    return matrix.tocsr()


def parts_of(rows: Any) -> tuple[Array, Array, Array]:
    return rows.indptr, rows.indices[: rows.nnz], rows.data[: rows.nnz]


def whole_number(name: str, value: SupportsIndex, least: int, most: int = 2**62) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None
    if not least <= number <= most:
        bound = f"{least} or more" if number < least else f"at most {most}"
        raise InputError(f"{name} must be {bound}, not {number}")
    return number


def real_number(name: str, value: Any) -> float:
    if np.ndim(value) != 0 or np.asarray(value).dtype.kind not in "biuf":
        raise TypeError(f"{name} must be a real number, not {value!r}")
    return float(value)


def path_bytes(path: Path) -> bytes:
    name = os.fsencode(path)
    if not name or b"\0" in name:
        raise InputError(f"{path!r} is not a path")
    return name


def choice(name: str, value: str, known: Sequence[str]) -> int:
    if not isinstance(value, str) or value not in known:
        raise InputError(f"{name} must be one of {', '.join(map(repr, known))}, not {value!r}")
    return known.index(value)
