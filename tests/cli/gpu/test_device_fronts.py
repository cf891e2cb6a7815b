"""Fronts that are assembled, pivoted and solved on an emulated GPU, against NumPy's dense algebra."""

import numpy as np
import pytest

from emulation import Emulated, needs_emulator
from matrices import CPU, random, save

pytestmark = [needs_emulator, pytest.mark.one_worker]

CUDA = ("--devices", "cuda")
# Tiles of 45 rows have two panels.
TILES = ("--tile-size", "16K")
# Refinement, or a second attempt, would hide a wrong factor.
UNREFINED = ("--refine", 0, "--tolerance", 1e-9)
EDGE = 9


def lattice(method):
    """Random numbers on a cube. For LU and LDL^T the diagonal is no larger than the rest, or is zero."""
    chance = np.random.default_rng(1)
    size = EDGE**3
    a = sum(np.diag(chance.uniform(-1, 1, size - step), step) for step in (1, EDGE, EDGE**2))
    if method == "lu":
        return a + a.T * chance.uniform(-1, 1, a.shape) + np.diag(chance.uniform(-1, 1, size))
    return a + a.T + np.eye(size) * (6 if method == "cholesky" else chance.choice([-1, 0, 1], size))


@pytest.fixture(scope="module")
def gpu(triga, tmp_path_factory):
    return Emulated(triga.program, tmp_path_factory.mktemp("gpu"))


def check_solve(program, folder, method, *flags, vectors=3, **how):
    a, b = lattice(method), random(EDGE**3, vectors)
    files = save(folder / "a.coo.mtx", a), save(folder / "b.npy", b)
    result = program.report("solve", *files, *UNREFINED, *flags, "-o", folder / "x.npy", **how)["result"]
    expected = np.linalg.solve(a.T if "--transpose" in flags else a, b)
    np.testing.assert_allclose(np.load(folder / "x.npy"), expected, rtol=0, atol=1e-8 * abs(expected).max())
    assert (result["method"], result["attempts"]) == (method, 0 if "--factors" in flags else 1)
    assert result["tiled_fronts"] > 0
    if method == "ldlt":
        assert result["negative_eigenvalues"] == (np.linalg.eigvalsh(a) < 0).sum()
    return result


@pytest.mark.parametrize("method", ["lu", "ldlt"])
def test_a_factor_from_a_device_solves_there_and_is_saved(triga, gpu, tmp_path, method):
    factors = tmp_path / "a.factors"
    flags = "--pivot-threshold", 0.4, "--save-factors", factors
    assert check_solve(gpu, tmp_path, method, *TILES, *CUDA, *flags)["delayed_pivots"] > 0
    check_solve(triga, tmp_path, method, *CPU, "--factors", factors, "--transpose")


def test_a_factor_from_cores_solves_on_a_device(triga, gpu, tmp_path):
    factors = tmp_path / "a.factors"
    check_solve(triga, tmp_path, "lu", *TILES, *CPU, "--save-factors", factors)
    check_solve(gpu, tmp_path, "lu", *CUDA, "--factors", factors, "--transpose")


@pytest.mark.parametrize("method", ["lu", "ldlt"])
def test_delayed_pivots_come_from_another_rank(gpu, tmp_path, method):
    flags = *CUDA, "--pivot-threshold", 0.4, "--shares", "even"
    assert check_solve(gpu, tmp_path, method, *TILES, *flags, ranks=2)["delayed_pivots"] > 0


def test_vectors_that_do_not_fit_on_the_device_go_in_pieces(gpu, tmp_path):
    check_solve(gpu, tmp_path, "ldlt", *TILES, *CUDA, "--device-memory", "1M", vectors=60)


def test_the_host_hears_of_bad_pivots(triga, gpu, tmp_path):
    weights = np.triu(np.random.default_rng(4).uniform(size=(70, 70)), 1)
    floating = np.diag((weights + weights.T).sum(axis=1)) - weights - weights.T

    def refusal(program, a, *flags):
        return program.run("solve", save(tmp_path / "a.mtx", a), *flags, status=1).stderr

    assert "singular" in refusal(gpu, floating, "--method", "lu", *TILES, *CUDA)
    shifted = floating - 8 * np.eye(70)
    message = refusal(gpu, shifted, "--method", "cholesky", *TILES, *CUDA)
    assert "the pivot of row" in message
    assert message == refusal(triga, shifted, "--method", "cholesky", *CPU)
