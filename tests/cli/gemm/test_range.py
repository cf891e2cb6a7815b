"""Factors and sums beyond the range of the precision give the right product, or a refusal."""

import numpy as np
import pytest

from matrices import load, save

ONE_CPU = ("--devices", "cpu", "--cpus", 1)


def whole_numbers(seed, *shape):
    return np.random.default_rng(seed).integers(1, 9, shape).astype(float)


@pytest.mark.parametrize(
    ("dtype", "left", "right", "alpha", "flags"),
    [
        ("f4", 1e25, 1e25, 1e-50, ()),
        ("f4", 1e25, 1e25, -1e-30, ("--tile-size", "16K")),
        ("f4", 1e-30, 1e38 / 8, 1e-42, ("--fortran-order",)),
        ("f4", 1e-25, 1e-25, 1e30, ()),
        ("f4", 1e-30, 1e-30, 1e60, ()),
        ("f8", 1e200, 1e200, 1e-300, ()),
        ("f8", 1e-200, 1e-200, 1e300, ()),
    ],
)
def test_an_extreme_alpha_brings_sums_back_into_range(triga, tmp_path, dtype, left, right, alpha, flags):
    a, b = whole_numbers(1, 260, 270), whole_numbers(2, 270, 5)
    files = (
        save(tmp_path / "a.f.npy", (a * left).astype(dtype)),
        save(tmp_path / "b.npy", (b * right).astype(dtype)),
    )
    triga.run("gemm", *files, f"--alpha={alpha}", "-o", tmp_path / "c.npy", *flags, *ONE_CPU)
    found = np.load(tmp_path / "c.npy")
    assert found.dtype == dtype
    np.testing.assert_allclose(found, a @ b * (alpha * left * right), rtol=16 * np.finfo(dtype).eps)


def test_scaling_keeps_the_small_entries_of_a_row(triga, tmp_path):
    a = save(tmp_path / "a.npy", np.array([[1e200, 1e-200]]))
    b = save(tmp_path / "b.npy", np.array([[1e-200], [1e200]]))
    triga.run("gemm", a, b, "--alpha", 1e100, "-o", tmp_path / "c.npy", *ONE_CPU)
    np.testing.assert_allclose(load(tmp_path / "c.npy"), [[2e100]], rtol=1e-15)


@pytest.mark.parametrize(("size", "beta", "alpha"), [(1e36, 1e-44, 1), (1e-36, 1e44, 0)])
def test_beta_need_not_fit_single_precision(triga, tmp_path, size, beta, alpha):
    a, c = whole_numbers(1, 3, 3) * 1e-4, whole_numbers(2, 3, 3)
    path = save(tmp_path / "a.npy", a.astype("f4"))
    term = ("--c", save(tmp_path / "c.npy", (c * size).astype("f4")), "--beta", beta, "--alpha", alpha)
    triga.run("gemm", path, path, *term, "-o", tmp_path / "out.npy", *ONE_CPU)
    np.testing.assert_allclose(load(tmp_path / "out.npy"), alpha * a @ a + beta * size * c, rtol=1e-6)


@pytest.mark.parametrize(("dtype", "size", "name"), [("f4", 1e25, "single"), ("f8", 1e200, "double")])
def test_overflow_is_refused_but_an_infinite_operand_is_not(triga, tmp_path, dtype, size, name):
    a = np.ones((3, 3), dtype)
    a[2, 2] = size
    command = ("gemm", tmp_path / "a.npy", tmp_path / "a.npy", "-o", tmp_path / "c.npy", *ONE_CPU)
    np.save(tmp_path / "a.npy", a)
    assert f"too large for {name} precision" in triga.run(*command, status=2).stderr
    assert not (tmp_path / "c.npy").exists()
    a[2, 2] = np.inf
    np.save(tmp_path / "a.npy", a)
    triga.run(*command)
    np.testing.assert_array_equal(load(tmp_path / "c.npy"), [[3, 3, np.inf], [3, 3, np.inf], [np.inf] * 3])


@pytest.mark.parametrize("ranks", [1, 2])
def test_single_precision_may_round_away_part_of_a_matrix_but_not_all(triga, tmp_path, ranks):
    a, b = np.full((64, 2), 1e-50), save(tmp_path / "b.npy", np.full((2, 1), 1e30))
    command = (
        "gemm",
        save(tmp_path / "a.npy", a),
        b,
        "--precision",
        "single",
        "-o",
        tmp_path / "c.npy",
        *ONE_CPU,
    )
    assert "a.npy: all its numbers are too small" in triga.run(*command, status=2, ranks=ranks).stderr
    a[-1] = 1
    save(tmp_path / "a.npy", a)
    triga.run(*command, ranks=ranks)
    np.testing.assert_allclose(load(tmp_path / "c.npy"), a @ load(b), rtol=1e-6, atol=1e-19)
