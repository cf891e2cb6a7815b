"""`triga solve --save-factors` and `--factors`, against NumPy's dense solver."""

import numpy as np
import pytest

from matrices import CPU, random, save

TILED = ("--tile-size", "2K")


def matrix_for(method, size=150):
    """A lattice with a few far entries. The indefinite one needs 2 x 2 pivots, and LU has singletons."""
    chance = np.random.default_rng(3)
    a = np.zeros((size, size))
    for offset in (1, 12):
        a += np.diag(chance.uniform(-1, 1, size - offset), offset)
    a[chance.integers(size // 2, size=20), chance.integers(size // 2, size, size=20)] = 0.5
    if method == "lu":
        return (a + 0.7 * a.T + np.diag(chance.uniform(1, 3, size)))[chance.permutation(size)]
    diagonal = 6.0 if method == "cholesky" else chance.choice([-2.0, 0.0, 2.0], size)
    return a + a.T + np.eye(size) * diagonal


def write_system(folder, method):
    a, b = matrix_for(method), random(150, 3)
    return a, b, (save(folder / "a.coo.mtx", a), save(folder / "b.npy", b))


@pytest.mark.parametrize("method", ["lu", "cholesky", "ldlt"])
@pytest.mark.parametrize(("flags", "saving", "loading"), [((), 1, 2), (TILED, 3, 1), (TILED, 1, 2)])
def test_factors_load_on_another_number_of_ranks(triga, tmp_path, method, flags, saving, loading):
    a, b, files = write_system(tmp_path, method)
    factors, x = tmp_path / "a.factors", tmp_path / "x.npy"
    saved = triga.report("solve", files[0], "--save-factors", factors, *flags, *CPU, ranks=saving)["result"]
    transposes = ["--transpose"] * (saving > 1)
    # Refinement, or a second attempt, would hide a wrong factor.
    unrefined = ("--refine", 0, "--tolerance", 1e-10, *transposes)
    loaded = triga.report("solve", *files, "--factors", factors, "-o", x, *unrefined, ranks=loading)["result"]

    assert (loaded["method"], loaded["attempts"], loaded["analyse_seconds"]) == (method, 0, 0)
    assert (loaded["tiled_fronts"] > 0) == bool(flags)
    assert sum(loaded["factor_nonzeros_by_rank"]) == loaded["factor_nonzeros"] == saved["factor_nonzeros"]
    expected = np.linalg.solve(a.T if transposes else a, b)
    np.testing.assert_allclose(np.load(x), expected, atol=1e-7 * abs(expected).max())


def test_factors_load_beyond_the_memory_budget(triga, tmp_path):
    problem = ("solve", "--example", "convection", "--edge", 16)
    factors, x = tmp_path / "a.factors", tmp_path / "x.npy"
    triga.run(*problem, "--save-factors", factors, "--tile-size", "32K", *CPU)
    report = triga.report(*problem, "--factors", factors, "--memory", "2M", "--cpus", 2, "-o", x)
    assert report["result"]["attempts"] == 0
    assert report["bytes_moved"]["disk"] > 0
    np.testing.assert_allclose(np.load(x), 1, rtol=1e-12)


@pytest.mark.parametrize(("method", "flags"), [("lu", ()), ("cholesky", TILED)])
def test_saved_factors_keep_their_schur_complement(triga, tmp_path, method, flags):
    a, _, files = write_system(tmp_path, method)
    if method == "lu":
        a = matrix_for("cholesky") + np.eye(150, k=1)
        save(files[0], a)
    factors, output = tmp_path / "a.factors", tmp_path / "s.npy"
    command = ("solve", files[0], "--schur-complement", "1-20")
    triga.run(*command, "--save-factors", factors, *flags, ranks=2)
    triga.run(*command, "--factors", factors, "-o", output)
    expected = a[:20, :20] - a[:20, 20:] @ np.linalg.solve(a[20:, 20:], a[20:, :20])
    np.testing.assert_allclose(np.load(output), expected, atol=1e-12)
    assert "other Schur unknowns" in triga.run("solve", files[0], "--factors", factors, status=2).stderr


def test_other_factors_and_damaged_ones_are_refused(triga, tmp_path):
    a, _, files = write_system(tmp_path, "cholesky")
    factors = tmp_path / "a.factors"
    triga.run("solve", files[0], "--save-factors", factors, *TILED)
    content = factors.read_bytes()

    def refusal(*words, **how):
        message = triga.run("solve", *words, "--factors", factors, status=2, **how).stderr
        assert message.count(f"{factors}: ") == 1
        return message

    a[7, 7] = np.nextafter(a[7, 7], 9)
    assert "another matrix: it differs in the values" in refusal(save(tmp_path / "other.coo.mtx", a))
    assert "another matrix" in refusal("--example", "poisson", "--edge", 3)
    assert "by cholesky, not lu" in refusal(files[0], "--method", "lu")
    for cut in (0, 100, len(content) - 1):
        factors.write_bytes(content[:cut])
        assert "cut short" in refusal(files[0])
    for seed in range(6):
        place = np.random.default_rng(seed).integers(16, len(content))
        factors.write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        assert "damaged" in refusal(files[0], ranks=2 if seed == 0 else 1)


def test_factors_replace_no_other_file_of_the_run(triga, tmp_path):
    _, _, files = write_system(tmp_path, "lu")
    for taken in (*files, tmp_path / "x.npy"):
        run = triga.run("solve", *files, "-o", tmp_path / "x.npy", "--save-factors", taken, status=2)
        assert "a file of their own" in run.stderr
