"""Dense matrix products."""

from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from triga._arguments import Array, Matrix, real_array, real_number
from triga._errors import InputError
from triga._options import Options, settle
from triga._service import service


def gemm(
    a: Matrix,
    b: Matrix,
    c: Matrix | None = None,
    *,
    alpha: float = 1.0,
    beta: float | None = None,
    transpose_a: bool = False,
    transpose_b: bool = False,
    out: NDArray[np.floating[Any]] | None = None,
    **options: Unpack[Options],
) -> NDArray[np.floating[Any]]:
    """Returns `alpha * a @ b + beta * c`. `beta` is 1 if there is a `c`; with 0, `c` is not read.

    `a` and `b` are matrices or vectors, read where they lie. The product is in single precision if every
    input is, and otherwise in double. `out`, such as a `numpy.memmap` or `c` itself, receives the result and
    sets the precision. A result that overflows is an `InputError`, after which `out` is partly written.
    """
    settings = settle(options)
    left, right = real_array("a", a), real_array("b", b)
    left, right = left.T if transpose_a else left, right.T if transpose_b else right
    if not (left.ndim in (1, 2) and right.ndim in (1, 2) and left.shape[-1] == right.shape[0]):
        raise InputError(
            f"the shapes {left.shape} and {right.shape} are not of matrices that can be multiplied"
        )
    shape = left.shape[:-1] + right.shape[1:]
    left, right = left if left.ndim == 2 else left[None], right if right.ndim == 2 else right[:, None]
    matrix_shape = (left.shape[0], right.shape[1])

    alpha = real_number("alpha", alpha)
    beta = float(c is not None) if beta is None else real_number("beta", beta)
    if c is None and beta != 0:
        raise InputError("beta needs a matrix c")
    term = None if c is None else _term(real_array("c", c), shape).reshape(matrix_shape)
    inputs = [left, right] if term is None or beta == 0 else [left, right, term]

    if out is None:
        is_single = all(array.dtype.kind == "f" and array.itemsize <= 4 for array in inputs)
        out = np.empty(shape, np.float32 if is_single else np.float64)
    _check_output(out, shape)

    target = np.asarray(out).reshape(matrix_shape)
    # Each tile of C is read before its own result is written, but A and B are read again and again.
    is_direct = (target.flags.c_contiguous or target.flags.f_contiguous) and not any(
        _overlap(array, target) for array in inputs if array is not term or not _coincide(array, target)
    )
    result = target if is_direct else np.empty(matrix_shape, out.dtype)
    if result.size:
        service.run(settings, lambda workers: workers.multiply(left, right, term, alpha, beta, result))
    if not is_direct:
        target[...] = result
    return out


def _place(array: Array) -> tuple[object, int]:
    """The file that the array maps and its offset there, or else `None` and its address."""
    owner: Any = array
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    if not isinstance(owner, np.memmap) or owner.filename is None or not Path(owner.filename).exists():
        return None, array.ctypes.data
    status = Path(owner.filename).stat()
    return (status.st_dev, status.st_ino), array.ctypes.data - owner.ctypes.data + owner.offset


def _extent(array: Array) -> range:
    """The offsets or addresses from its lowest byte to its highest."""
    first = _place(array)[1]
    reaches = [(length - 1) * stride for length, stride in zip(array.shape, array.strides, strict=True)]
    below, above = sum(min(reach, 0) for reach in reaches), sum(max(reach, 0) for reach in reaches)
    return range(first + below, first + above + array.itemsize)


def _overlap(first: Array, second: Array) -> bool:
    """Two maps of one file share their numbers, although their addresses differ."""
    if _place(first)[0] != _place(second)[0]:
        return np.may_share_memory(first, second)
    one, other = _extent(first), _extent(second)
    return one.start < other.stop and other.start < one.stop


def _coincide(first: Array, second: Array) -> bool:
    return (_place(first), first.strides, first.dtype) == (_place(second), second.strides, second.dtype)


def _term(c: Array, shape: tuple[int, ...]) -> Array:
    if c.shape == shape:
        return c
    try:
        return np.broadcast_to(c, shape)
    except ValueError:
        raise InputError(f"c has the shape {c.shape}, but the product has {shape}") from None


def _check_output(out: object, shape: tuple[int, ...]) -> None:
    if not isinstance(out, np.ndarray) or out.dtype not in (np.float32, np.float64):
        raise TypeError("out must be an array of float32 or float64")
    if out.shape != shape:
        raise InputError(f"out has the shape {out.shape}, but the product has {shape}")
    if not out.flags.writeable:
        raise InputError("out is read-only")
