"""Runs one peer and prints its seconds as JSON: python -m benchmarks.gemm.peers NAME FILE...

Each run is a new process, because OpenBLAS chooses its kernel when it is loaded.
"""

import ctypes
import json
import sys
import time
from collections.abc import Callable

import fast_matrix_market
import numpy as np
import scipy.io

ROW_MAJOR, NO_TRANSPOSE = 101, 111


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def dgemm(a_path: str, b_path: str) -> float:
    """One threaded call of the library that Triga loads, warmed up, on memory that is already mapped."""
    multiply = ctypes.CDLL("libopenblas.so.0").cblas_dgemm
    matrix = (ctypes.c_void_p, ctypes.c_int)
    multiply.argtypes = [*[ctypes.c_int] * 6, ctypes.c_double, *matrix, *matrix, ctypes.c_double, *matrix]
    a, b = np.load(a_path), np.load(b_path)
    c, n = np.ones_like(a), len(a)

    def call(terms: int) -> None:
        operands = 1.0, a.ctypes.data, n, b.ctypes.data, n, 0.0, c.ctypes.data, n
        multiply(ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, n, n, terms, *operands)

    call(min(n, 300))
    return timed(lambda: call(n))


def parse(path: str) -> float:
    return timed(lambda: fast_matrix_market.mmread(path))


def write(source: str, path: str) -> float:
    matrix = np.load(source)
    return timed(lambda: fast_matrix_market.mmwrite(path, matrix, symmetry="general"))


def scipy_product(a: str, b: str, c: str) -> float:
    return timed(lambda: scipy.io.mmwrite(c, scipy.io.mmread(a) @ scipy.io.mmread(b), symmetry="general"))


PEERS: dict[str, Callable[..., float]] = {
    "dgemm": dgemm,
    "parse": parse,
    "write": write,
    "scipy": scipy_product,
}

if __name__ == "__main__":
    print(json.dumps({"seconds": PEERS[sys.argv[1]](*sys.argv[2:])}))
