"""The matrices, as files for Triga and for the peers, and one checked run of Triga."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse

from benchmarks.bench import Bench, BenchError

TOLERANCE = 1e-14
COLLECTION = ("bayer10", "bcsstk13", "cavity10", "hangGlider_2", "sherman3")


@dataclass(frozen=True)
class System:
    name: str
    matrix: Any
    text: Path
    binary: Path


@dataclass(frozen=True)
class Run:
    """Analysis, factorisation and solve together."""

    seconds: float
    peak_bytes: int
    # Of the factorisation, where they are known.
    flops: float = 0


def prepared(bench: Bench, name: str, matrix: Any, text: Path, is_definite: bool = False) -> System:
    matrix = scipy.sparse.csc_array(matrix)
    matrix.sum_duplicates()
    binary = bench.scratch / f"{name}.columns"
    with binary.open("wb") as file:
        for indices in ([matrix.shape[0], matrix.nnz, is_definite], matrix.indptr, matrix.indices):
            np.asarray(indices, dtype=np.int64).tofile(file)
        matrix.data.astype(np.float64).tofile(file)
    return System(name, matrix, text, binary)


def on_cube(bench: Bench, edge: int, with_flow: bool) -> System:
    """Seven-point differences; the flow is upwind, and turns about the z axis as it rises."""
    z, y, x = np.indices((edge,) * 3).reshape(3, -1)
    flow = np.array([4 * (y + 0.5) / edge - 2, 2 - 4 * (x + 0.5) / edge, np.ones(x.size)]) * with_flow
    diagonals = {0: 6 + np.abs(flow).sum(axis=0)}
    for axis, cell in enumerate((x, y, z)):
        step = edge**axis
        diagonals[-step] = ((-1 - np.maximum(flow[axis], 0)) * (cell > 0))[step:]
        diagonals[step] = ((-1 + np.minimum(flow[axis], 0)) * (cell < edge - 1))[:-step]
    matrix = scipy.sparse.diags_array(list(diagonals.values()), offsets=list(diagonals)).tocsc()
    matrix.eliminate_zeros()
    name = f"{'convection' if with_flow else 'poisson'}{edge}"
    text = bench.scratch / f"{name}.mtx"
    scipy.io.mmwrite(text, matrix, symmetry="general")
    return prepared(bench, name, matrix, text, is_definite=not with_flow)


def from_collection(bench: Bench, name: str) -> System:
    data = Path(os.environ.get("TRIGA_DATA_DIR", Path(__file__).resolve().parents[4] / "shared/data"))
    text = data / "matrices" / f"{name}.mtx.gz"
    if not text.is_file():
        raise BenchError(f"{text} is absent; set TRIGA_DATA_DIR")
    return prepared(bench, name, scipy.io.mmread(text), text)


def triga(bench: Bench, system: System, cores: list[int]) -> Run:
    output = bench.scratch / "solution.npy"
    report = bench.triga("solve", system.text, "-o", output, cores=cores)
    a, x = system.matrix, np.load(output)[:, 0]
    b = a @ np.ones(x.size)
    error = np.abs(b - a @ x).max() / (abs(a).sum(axis=1).max() * np.abs(x).max() + np.abs(b).max())
    if not error <= TOLERANCE:
        raise BenchError(f"{system.name}: Triga's backward error is {error:.1e}")
    seconds = report["seconds"]["prepare"] + report["seconds"]["compute"]
    return Run(seconds, report["peak_memory_bytes"][0], report["result"]["flops"])
