"""`triga solve` with its direct methods. Residuals are worked out here, from the files."""

import gzip
from fractions import Fraction

import numpy as np
import pytest

from driver import DATA as PUBLISHED

DATA = PUBLISHED / "matrices"
public = pytest.mark.skipif(not DATA.is_dir(), reason=f"{DATA} is absent")
METHODS = {
    "494_bus": "cholesky",
    "bcsstk13": "cholesky",
    "Si2": "ldlt",
    "tumorAntiAngiogenesis_2": "ldlt",
    "hangGlider_2": "ldlt",
    "west0479": "lu",
    "nnc1374": "lu",
    "cavity10": "lu",
    "bayer10": "lu",
    "rajat19": "lu",
    "sherman3": "lu",
}
BANNER = "%%MatrixMarket matrix coordinate real general\n"


def read_entries(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        is_symmetric = "symmetric" in file.readline()
        table = np.loadtxt(file, comments="%")[1:]
    if is_symmetric:
        table = np.vstack([table, table[table[:, 0] != table[:, 1]][:, [1, 0, 2]]])
    return table[:, 0].astype(int) - 1, table[:, 1].astype(int) - 1, table[:, 2]


def write_matrix(path, dense):
    rows, columns = np.nonzero(dense)
    lines = [f"{i + 1} {j + 1} {float(dense[i, j])!r}\n" for i, j in zip(rows, columns, strict=True)]
    path.write_text(f"{BANNER}{dense.shape[0]} {dense.shape[1]} {len(lines)}\n{''.join(lines)}")
    return path


def solve(triga, *arguments, **how):
    output = triga.folder / "x.npy"
    output.unlink(missing_ok=True)
    return triga.report("solve", *arguments, "-o", output, **how), np.load(output)


def solve_for_ones(triga, path, *flags, **how):
    report, x = solve(triga, path, *flags, **how)
    rows, columns, values = read_entries(path)
    b = np.bincount(rows, values)
    residual = b - np.bincount(rows, values * x[columns, 0])
    assert abs(residual).max() <= 1e-14 * (np.bincount(rows, abs(values)).max() * abs(x).max() + abs(b).max())
    assert report["result"]["backward_error"] <= 1e-14
    return report, x


def fails(triga, *arguments, status, **how):
    output = triga.folder / "unwritten.mtx"
    output.unlink(missing_ok=True)
    run = triga.run("solve", *arguments, "-o", output, status=status, **how)
    assert not list(triga.folder.glob("*unwritten*"))
    return run.stderr


def tasks_on(report, kind):
    return sum(worker["tasks"] for worker in report["workers"] if worker["kind"] == kind)


@public
@pytest.mark.parametrize("name", METHODS)
def test_public_matrices_are_solved_on_cores_opencl_and_ranks(triga, name):
    path = DATA / f"{name}.mtx.gz"
    result = solve_for_ones(triga, path)[0]["result"]
    assert (result["method"], result["ordering"]) == (METHODS[name], "amd")
    assert result["factor_nonzeros"] <= {"bayer10": 700_000, "hangGlider_2": 35_000}.get(name, 400_000)
    solve_for_ones(triga, path, "--devices", "opencl")
    solve_for_ones(triga, path, ranks=2 + list(METHODS).index(name) % 3)


@public
@pytest.mark.parametrize("name", ["delayed_pivots", "late_swap", "single_precision"])
@pytest.mark.parametrize("flags", [(), ("--tile-size", 32), ("--method", "lu", "--tile-size", 32)])
def test_small_systems_give_ones(triga, name, flags):
    _, x = solve_for_ones(triga, DATA / "small" / f"{name}.mtx", *flags)
    np.testing.assert_allclose(x, 1, rtol=1e-6)


@public
def test_public_matrices_without_an_answer_are_refused(triga):
    assert "complex" in fails(triga, DATA / "young1c.mtx.gz", status=2)
    assert "singular: row 1 " in fails(triga, DATA / "zenios.mtx.gz", status=1, ranks=3)
    assert "singular: row 2 " in fails(triga, DATA / "small/empty_row.mtx", status=1)
    assert "singular" in fails(triga, DATA / "small/skew_array.mtx", status=1)
    assert "not positive definite" in fails(triga, DATA / "Si2.mtx.gz", "--method", "cholesky", status=1)


@pytest.mark.parametrize(
    "case", [("poisson", "cholesky"), ("poisson", "ldlt"), ("convection", "lu")], ids=lambda case: case[1]
)
@pytest.mark.parametrize("where", ["opencl", "both", "both by models", "ranks", "opencl ranks", "spilling"])
def test_tiled_fronts_need_no_second_attempt(triga, case, where):
    flags = {
        "opencl": ("--devices", "opencl"),
        "both": ("--devices", "cpu,opencl", "--sched", "eager"),
        "both by models": ("--devices", "cpu,opencl", "--sched", "dmdas"),
        "opencl ranks": ("--devices", "opencl"),
        "spilling": ("--memory", "1M", "--scratch", triga.folder),
    }.get(where, ())
    ranks = {"ranks": 4, "opencl ranks": 2}.get(where, 1)
    example = ("--example", case[0], "--edge", 12, "--method", case[1], "--tile-size", "32K")
    report, x = solve(triga, *example, *flags, "--refine", 0, ranks=ranks)
    np.testing.assert_allclose(x, 1, rtol=1e-12)
    result = report["result"]
    assert (result["attempts"], result["method"]) == (1, case[1])
    assert result["tiled_fronts"] > 0
    # The models may rightly give a slow device nothing.
    if where != "both by models":
        assert (tasks_on(report, "opencl") > 0) == any("opencl" in str(flag) for flag in flags[:2])
    assert sum(result["factor_nonzeros_by_rank"]) == result["factor_nonzeros"]
    assert max(result["factor_nonzeros_by_rank"]) <= 1.6 * result["factor_nonzeros"] / ranks


def test_opencl_on_the_cpu_is_left_idle_beside_it(triga):
    report, _ = solve(triga, "--example", "poisson", "--edge", 5, "--devices", "cpu,opencl")
    assert {worker["kind"] for worker in report["workers"]} == {"cpu"}


def test_dissection_beats_minimum_degree_on_a_cube(triga):
    flops = {
        ordering: solve(triga, "--example", "poisson", "--edge", 24, "--ordering", ordering)[0]["result"][
            "flops"
        ]
        for ordering in ("amd", "metis", "auto")
    }
    assert flops["auto"] < 0.75 * flops["metis"] < 0.75 * flops["amd"]


def test_right_hand_sides_and_solutions_in_every_format(triga, tmp_path):
    random = np.random.default_rng(1)
    a, b = random.standard_normal((9, 9)), random.standard_normal((9, 3))
    matrix = write_matrix(tmp_path / "a.mtx", a)
    np.save(tmp_path / "c.npy", b)
    np.save(tmp_path / "fortran.npy", np.asfortranarray(b))
    for given in (tmp_path / "c.npy", tmp_path / "fortran.npy", write_matrix(tmp_path / "b.mtx", b)):
        np.testing.assert_allclose(solve(triga, matrix, given)[1], np.linalg.solve(a, b), rtol=1e-10)
    for name in ("x.mtx", "x.mtx.gz"):
        summary = triga.run("solve", matrix, given, "--transpose", "-o", tmp_path / name).stdout
        assert "backward error" in summary
        x = np.loadtxt(tmp_path / name, skiprows=2).reshape(3, 9).T
        np.testing.assert_allclose(x, np.linalg.solve(a.T, b), rtol=1e-10)


def test_the_schur_complement_is_written_in_the_order_given(triga, tmp_path):
    a = np.random.default_rng(2).standard_normal((8, 8))
    chosen, rest = [6, 1, 2, 3], [0, 4, 5, 7]
    expected = a[np.ix_(chosen, chosen)] - a[np.ix_(chosen, rest)] @ np.linalg.solve(
        a[np.ix_(rest, rest)], a[np.ix_(rest, chosen)]
    )
    _, found = solve(triga, write_matrix(tmp_path / "a.mtx", a), "--schur-complement", "7,2-4")
    np.testing.assert_allclose(found, expected, rtol=1e-10)


@pytest.mark.parametrize(("size", "interior", "ranks"), [(8, 7, 1), (13, 10, 1), (12, 9, 2)])
def test_the_error_of_a_schur_complement_covers_its_cancellation(triga, tmp_path, size, interior, ranks):
    a = 1 / (1 + np.add.outer(np.arange(size), np.arange(size)))
    exact = np.vectorize(Fraction)(a)
    for _ in range(interior):
        exact = exact[1:, 1:] - np.outer(exact[1:, 0], exact[0, 1:]) / exact[0, 0]
    flags = "--schur-complement", f"{interior + 1}-{size}"
    report, found = solve(triga, write_matrix(tmp_path / "a.mtx", a), *flags, ranks=ranks)
    error = np.abs(found - exact.astype(float)).max() / np.abs(found).max()
    assert error <= report["result"]["forward_error"] < 1000 * error


def test_a_schur_complement_that_is_all_rounding_is_refused(triga, tmp_path):
    a = np.random.default_rng(3).standard_normal((9, 9))
    a[8] = a[:8].sum(axis=0)
    matrix = write_matrix(tmp_path / "a.mtx", a)
    assert "no correct digits" in fails(triga, matrix, "--schur-complement", "9", status=1)


@pytest.mark.parametrize(("core", "ranks"), [(0, 1), (40, 1), (40, 3)])
def test_triangular_parts_do_not_fill_in(triga, tmp_path, core, ranks):
    random, size = np.random.default_rng(6), 700
    a = np.tril(random.uniform(-0.3, 0.3, (size, size)) * (random.random((size, size)) < 0.02), -1)
    a += np.diag(random.uniform(1, 2, size))
    a[300 : 300 + core, 300 : 300 + core] = random.standard_normal((core, core))
    a = a[random.permutation(size)][:, random.permutation(size)]
    b = random.standard_normal((size, 3))
    np.save(tmp_path / "b.npy", b)
    files = write_matrix(tmp_path / "a.mtx", a), tmp_path / "b.npy"
    for flags, system in (((), a), (("--transpose",), a.T)):
        report, x = solve(triga, *files, *flags, "--refine", 0, ranks=ranks)
        np.testing.assert_allclose(x, np.linalg.solve(system, b), atol=1e-9)
        assert report["result"]["attempts"] == 1
        assert report["result"]["factor_nonzeros"] == size - core + core**2


def test_growth_that_defeats_loose_pivoting_is_repaired(triga, tmp_path):
    # Every diagonal passes the threshold, and the last column grows by a factor of 1.9 in each row.
    a = np.eye(120) - 0.9 * np.tri(120, k=-1)
    a[:, -1] = np.random.default_rng(3).uniform(0.5, 1, 120)
    report, x = solve_for_ones(triga, write_matrix(tmp_path / "a.mtx", a))
    assert report["result"]["attempts"] > 1
    np.testing.assert_allclose(x, 1, rtol=1e-9)


@pytest.mark.parametrize("ranks", [1, 2])
def test_singular_matrices_fail_even_where_a_solution_exists(triga, tmp_path, ranks):
    weights = np.triu(np.random.default_rng(4).uniform(size=(60, 60)), 1)
    floating = np.diag((weights + weights.T).sum(axis=1)) - weights - weights.T
    tenths = np.arange(1, 10).reshape(3, 3) / 10
    narrow = np.array([[1, 0, 0], [2, 0, 0], [3, 4, 5]])
    for a, place in ((floating, "column "), (tenths, "column "), (narrow, "row 2")):
        message = fails(triga, write_matrix(tmp_path / "a.mtx", a), status=1, ranks=ranks)
        assert "singular" in message
        assert place in message


def test_an_ill_conditioned_matrix_is_solved_until_no_digit_is_left(triga, tmp_path):
    hilbert = 1 / (1 + np.add.outer(np.arange(16), np.arange(16)))
    solve_for_ones(triga, write_matrix(tmp_path / "a.mtx", hilbert[:10, :10]))
    assert "working precision" in fails(triga, write_matrix(tmp_path / "a.mtx", hilbert), status=1)
    solve_for_ones(triga, tmp_path / "a.mtx", "--accept-ill-conditioned")


def test_a_missed_tolerance_is_a_failure(triga, tmp_path):
    matrix = write_matrix(tmp_path / "a.mtx", np.random.default_rng(5).standard_normal((30, 30)))
    assert "above the tolerance" in fails(triga, matrix, "--tolerance", 1e-30, status=1)


@pytest.mark.parametrize(
    ("text", "flags", "status", "words"),
    [
        ("2 3 1\n1 1 1\n", (), 2, "a.mtx:2: the matrix is 2 x 3"),
        ("1 1 1\n1 1 nan\n", (), 2, "a.mtx: row 1, column 1 is nan"),
        ("1 1 1\n1 1 2,5\n", (), 2, "a.mtx:3:"),
        ("2000000000 2000000000 1\n1 1 1\n", (), 1, "row 2 is all zeros"),
        ("2 2 3\n1 1 1\n1 2 1\n2 2 1\n", ("--method", "cholesky"), 2, "(1, 2) is 1 and (2, 1) is 0"),
        ("1 1 1\n1 1 1\n", ("--schur-complement", "2"), 2, "no unknown 2"),
        ("1 1 1\n1 1 1\n", ("--pivot-threshold", "2"), 2, "pivot threshold"),
        ("2 2 3\n1 1 1e308\n1 2 1e308\n2 2 1\n", (), 2, "a.mtx: the sum of row 1 is not finite"),
    ],
)
def test_bad_input_is_named(triga, tmp_path, text, flags, status, words):
    (tmp_path / "a.mtx").write_text(BANNER + text)
    assert words in fails(triga, tmp_path / "a.mtx", *flags, status=status)


def test_files_that_do_not_belong_together_are_refused(triga, tmp_path):
    matrix = write_matrix(tmp_path / "a.mtx", np.eye(3))
    short = write_matrix(tmp_path / "b.mtx", np.ones((2, 1)))
    assert "b.mtx: has 2 rows, but the matrix has 3" in fails(triga, matrix, short, status=2)
    assert "would replace" in triga.run("solve", matrix, "-o", matrix, status=2).stderr


@pytest.mark.parametrize(
    "text",
    [
        "vector array real general\n3\n2\n0\n25\n",
        "vector array integer\n3 1\n2\n0\n25\n",
        "vector coordinate real general\n3 2\n3 25\n1 2\n",
        "vector coordinate real general\n3 1 2\n3 1 25\n1 1 2\n",
    ],
)
def test_a_right_hand_side_may_be_a_matrix_market_vector(triga, tmp_path, text):
    matrix = write_matrix(tmp_path / "a.mtx", np.array([[2, 0, 0], [0, 4, 0], [1, 0, 8]]))
    (tmp_path / "b.mtx").write_text(f"%%MatrixMarket {text}")
    np.testing.assert_array_equal(solve(triga, matrix, tmp_path / "b.mtx")[1], [[1], [0], [3]])


def test_the_summary_of_a_schur_complement_names_no_solution(triga, tmp_path):
    matrix = write_matrix(tmp_path / "a.mtx", np.array([[4.0, 1, 1], [1, 4, 1], [1, 1, 4]]))
    summary = triga.run("solve", matrix, "--schur-complement", "2-3").stdout
    assert "Complement     2 x 2" in summary
    assert "Solution" not in summary


def test_a_count_of_one_has_no_plural(triga, tmp_path):
    assert (
        "into 1 front of up to 1 row\n"
        in triga.run("solve", write_matrix(tmp_path / "a.mtx", np.eye(1))).stdout
    )


def test_a_flag_of_the_direct_methods_gets_a_warning_with_subdomains(triga):
    command = "solve", "--example", "poisson", "--edge", 4, "--refine", 3
    assert (
        "--refine does nothing without a direct --method" in triga.run(*command, "--method", "schwarz").stderr
    )
    assert "--refine" not in triga.run(*command).stderr
