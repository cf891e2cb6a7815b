"""Sparse linear systems."""

import warnings
import weakref
from typing import Any, Literal, NoReturn, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from triga import _native
from triga._arguments import (
    Array,
    Matrix,
    Path,
    choice,
    is_sparse,
    parts_of,
    path_bytes,
    real_array,
    real_number,
    square_rows,
)
from triga._errors import InputError
from triga._options import Options, Settings, settle
from triga._service import service


class Factorization:
    """The factors of a square matrix, from `factorize`. To SciPy it is a linear operator: the inverse."""

    shape: tuple[int, int]
    dtype = np.dtype(np.float64)
    nnz: int
    """Entries in L, and for LU also in U above its diagonal."""
    method: Literal["lu", "cholesky", "ldlt"]
    negative_eigenvalues: int | None
    """Known unless the method is LU."""
    forward_error: float | None = None
    """An estimate of `max|x - exact| / max|x|` for the worst column of the latest refined solve."""

    def __init__(self, factors: _native.Factors, size: int, settings: Settings) -> None:
        self._factors, self.shape, self._settings = factors, (size, size), settings
        weakref.finalize(self, service.forget, factors).atexit = False

    def refactor(self, A: Matrix) -> None:  # noqa: N803
        """Factors another matrix of this shape. If its pattern is the same, so is the analysis."""
        rows = _sorted_rows(A)
        if rows.shape != self.shape:
            raise InputError(f"A has the shape {rows.shape}, but the factors have {self.shape}")
        self._factor(rows)

    def _factor(self, rows: Any, saved: bytes | None = None) -> None:
        factors, parts = self._factors, parts_of(rows)
        summary = service.run_with(
            factors, self._settings, lambda workers: factors.factor(workers, *parts, saved)
        )
        self.forward_error = None
        self.nnz, self.method = summary["nnz"], summary["method"]
        self.negative_eigenvalues = None if self.method == "lu" else summary["negative_eigenvalues"]

    def solve(self, rhs: Matrix, trans: Literal["N", "T", "H"] = "N", *, refine: bool = True) -> NDArray[Any]:
        """Solves with the matrix, or with "T" or "H" its transpose, for a vector or a matrix's columns.

        It refines until the correction stops shrinking, and sets `forward_error`. Fewer than 8 correct
        digits give a `RuntimeWarning`; none, or a missed tolerance, raise `Error`. Without `refine` it makes
        one unchecked pass.
        """
        transposes = choice("trans", trans, ("N", "T", "H")) > 0
        given: Any = rhs
        if is_sparse(given):
            given = given.toarray()
        if np.iscomplexobj(given) and np.ndim(given) in (1, 2):
            parts = self.solve(np.column_stack([np.real(given), np.imag(given)]), trans, refine=refine)
            real, imaginary = np.hsplit(parts, 2)
            return np.asarray(real + 1j * imaginary).reshape(np.shape(given))
        b = real_array("rhs", given)
        if b.ndim not in (1, 2) or b.shape[0] != self.shape[0]:
            raise InputError(f"rhs has the shape {b.shape}, but the matrix has {self.shape}")
        if b.size == 0:
            return np.zeros(b.shape)
        factors, vectors = self._factors, np.require(b.T, np.float64, ["C", "A"])
        x, forward_error, loss = service.run_with(
            factors,
            self._settings,
            lambda workers: factors.substitute(workers, vectors, transposes, bool(refine)),
        )
        if refine:
            self.forward_error = forward_error
        if loss:
            warnings.warn(loss, RuntimeWarning, stacklevel=2)
        return x.reshape(vectors.shape).T

    def save(self, path: Path) -> None:
        """Writes the factors, but not the matrix, for `factorize(A, load=path)`."""
        factors, name = self._factors, path_bytes(path)
        service.run_with(factors, self._settings, lambda workers: factors.save(workers, name))

    def __call__(self, rhs: Matrix) -> NDArray[Any]:
        return self.solve(rhs)

    def matvec(self, x: ArrayLike) -> NDArray[Any]:
        """One pass over the factors, as a preconditioner wants it."""
        return self.solve(x, refine=False)

    def rmatvec(self, x: ArrayLike) -> NDArray[Any]:
        return self.solve(x, "T", refine=False)

    matmat = matvec
    rmatmat = rmatvec

    def __repr__(self) -> str:
        return f"<triga.Factorization of shape {self.shape} by {self.method}, with {self.nnz} entries>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Factorization cannot be pickled or copied; use save, and factorize(A, load=path)")


def factorize(
    A: Matrix,  # noqa: N803
    *,
    method: Literal["auto", "lu", "cholesky", "ldlt"] = "auto",
    ordering: Literal["auto", "amd", "dissection", "metis"] = "auto",
    pivot_threshold: float = 0.01,
    tolerance: float = 1e-14,
    accept_ill_conditioned: bool = False,
    load: Path | None = None,
    **options: Unpack[Options],
) -> Factorization:
    """Factors a real square matrix in any format, as SciPy's `splu` and `factorized` do.

    `tolerance` is the normwise backward error that a solve must reach. A matrix that is singular to working
    precision raises `SingularMatrixError`, unless `accept_ill_conditioned` is set and no pivot is zero.
    That also lets `solve` return a solution with no correct digits.
    `load` names a file from `Factorization.save`, whose factors of this matrix are read and not computed.
    """
    solving = {
        "method": choice("method", method, ("auto", "lu", "cholesky", "ldlt")),
        "ordering": choice("ordering", ordering, ("auto", "amd", "dissection", "metis")),
        "pivot_threshold": real_number("pivot_threshold", pivot_threshold),
        "tolerance": real_number("tolerance", tolerance),
        "accept_ill_conditioned": bool(accept_ill_conditioned),
    }
    settings, rows = settle(options), _sorted_rows(A)
    factorization = Factorization(_native.Factors(solving), int(rows.shape[0]), settings)
    factorization._factor(rows, None if load is None else path_bytes(load))
    return factorization


def _sorted_rows(matrix: Matrix) -> Any:
    rows = square_rows("A", matrix)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    values: Array = rows.data[: rows.nnz]
    for entry in np.flatnonzero(~np.isfinite(values))[:1]:
        row = np.searchsorted(rows.indptr, entry, side="right") - 1
        raise InputError(f"A[{row}, {rows.indices[entry]}] is {values[entry]}")
    return rows
