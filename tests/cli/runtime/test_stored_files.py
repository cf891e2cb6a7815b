"""Files that earlier releases stored must go on opening. Never write these fixtures again: add new ones."""

import shutil

import numpy as np
import pytest

from driver import ROOT, Triga
from matrices import array_text, load, save

FIXTURES = ROOT / "tests/fixtures"


def test_a_tiles_folder_in_version_1(triga, tmp_path):
    triga.run("convert", FIXTURES / "matrix.tiles", tmp_path / "m.npy")
    np.testing.assert_array_equal(load(tmp_path / "m.npy"), np.arange(35).reshape(5, 7) / 4)


def test_a_gemm_checkpoint_in_version_1(triga, tmp_path):
    a, b = (np.arange(60000) % 7 - 3).reshape(20, -1), (np.arange(54000) % 11 - 4).reshape(-1, 18)
    for name, matrix in (("a.mtx", a), ("b.mtx", b)):
        (tmp_path / name).write_text(array_text(matrix))
    folder = shutil.copytree(FIXTURES / "gemm-checkpoint", tmp_path / "saved")
    files = (tmp_path / "a.mtx", tmp_path / "b.mtx", "-o", tmp_path / "c.mtx")
    assert triga.report("gemm", *files, "--checkpoint", folder)["result"]["resumed_share"] > 0
    np.testing.assert_array_equal(load(tmp_path / "c.mtx"), a @ b)


@pytest.mark.parametrize("method", ["cholesky", "lu", "ldlt"])
def test_factors_in_version_1(triga, tmp_path, method):
    above = np.eye(30, k=1) + np.eye(30, k=5)
    diagonal = np.where((np.arange(30) % 3 == 0) & (method == "ldlt"), -5.0, 5.0)
    a, b = np.diag(diagonal) - above - (0.5 if method == "lu" else 1) * above.T, np.arange(30.0)
    files = (save(tmp_path / "a.coo.mtx", a), save(tmp_path / "b.npy", b), "-o", tmp_path / "x.npy")
    factors = FIXTURES / f"factors/{method}.factors"
    result = triga.report("solve", *files, "--factors", factors, "--refine", 0)["result"]
    assert (result["method"], result["attempts"], result["fronts"], result["tiled_fronts"]) == (
        method,
        0,
        6,
        5,
    )
    np.testing.assert_allclose(load(tmp_path / "x.npy")[:, 0], np.linalg.solve(a, b), atol=1e-12)


@pytest.mark.parametrize("name", ["format-2", "export.json"])
def test_performance_models(triga, tmp_path, name):
    fresh, stored = Triga(triga.program, tmp_path), FIXTURES / "models" / name
    if stored.is_dir():
        shutil.copytree(stored, tmp_path / "home/models")
    else:
        fresh.run("models", "--import", stored)
    (model,) = (it for it in fresh.report("models")["result"]["models"] if it["codelet"] == "dgemm")
    (point,) = model["points"]
    assert (model["device"], point["samples"]) == ("cpu: AMD EPYC (avx2)", 1)
    assert point["seconds"] / point["effort"] == pytest.approx(7.097175852457683e-08)


def test_a_model_store_of_an_unknown_format_counts_as_empty(triga, tmp_path):
    shutil.copytree(FIXTURES / "models/format-1", tmp_path / "home/models")
    fresh = Triga(triga.program, tmp_path)
    assert "damaged" in fresh.run("models").stderr
    assert fresh.report("models")["result"]["models"] == []
