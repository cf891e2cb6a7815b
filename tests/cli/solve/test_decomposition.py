"""Domain decomposition, through `triga solve` and `triga poisson`."""

import gzip

import numpy as np
import pytest

import matrices
from driver import PATIENCE_SECONDS, published_path

pytestmark = pytest.mark.one_worker

SQUARE = ("poisson", "--dimension", 2, "--source", 1, "--box")


def convection_diffusion(edge, wind):
    line = (2 + wind) * np.eye(edge) - (1 + wind) * np.eye(edge, k=-1) - np.eye(edge, k=1)
    return np.kron(line, np.eye(edge)) + np.kron(np.eye(edge), line)


def write(path, matrix):
    path.write_text(matrices.coordinate_text(matrix))
    return path


def solve(triga, tmp_path, matrix, b, flags, **how):
    files = write(tmp_path / "a.mtx", matrix), write(tmp_path / "b.mtx", b), "-o", tmp_path / "x.npy"
    result = triga.report("solve", *files, "--method", *flags.split(), **how)["result"]
    x = np.load(tmp_path / "x.npy").reshape(b.shape)
    errors = abs(b - matrix @ x).max(axis=0) / (
        np.linalg.norm(matrix, np.inf) * abs(x).max(axis=0) + abs(b).max(axis=0)
    )
    assert result["backward_error"] <= 1e-14
    assert result["backward_error"] == pytest.approx(errors.max(), abs=3e-16)
    return result, x


def iterations(triga, size, flags):
    return triga.report(*SQUARE, size, "--method", *flags.split())["result"]["iterations"]


@pytest.mark.parametrize(
    "method", ["schwarz", "schwarz --multiplicative", "schur --interface iterative", "schur"]
)
@pytest.mark.parametrize(("krylov", "wind"), [("none", 0), ("cg", 0), ("gmres", 2), ("none", 2)])
@pytest.mark.parametrize("coarse", ["on", "off"])
def test_every_variant_solves_several_right_hand_sides(triga, tmp_path, method, krylov, wind, coarse):
    matrix = convection_diffusion(15, wind)
    expected = np.random.default_rng(1).normal(size=(len(matrix), 2)) * [1e-200, 1e200]
    flags = f"{method} --krylov {krylov} --coarse {coarse} --subdomains 6 --cpus 2"
    result, x = solve(triga, tmp_path, matrix, matrix @ expected, flags)
    np.testing.assert_allclose(x / [1e-200, 1e200], expected / [1e-200, 1e200], atol=1e-10)
    assert (result["krylov"], result["subdomains"]) == (krylov, 6)
    assert (result["iterations"] == 1) == (method == "schur")


@pytest.mark.parametrize(
    "method", ["schwarz", "schwarz --multiplicative", "schur --interface iterative", "schur"]
)
@pytest.mark.parametrize(("ranks", "subdomains", "devices"), [(3, 7, "cpu"), (4, 2, "cpu"), (1, 7, "opencl")])
def test_ranks_and_devices_do_not_change_the_iteration(triga, tmp_path, method, ranks, subdomains, devices):
    matrix = convection_diffusion(18, 1)
    b = matrix.sum(axis=1, keepdims=True)
    flags = f"{method} --subdomains {subdomains}"
    alone, _ = solve(triga, tmp_path, matrix, b, f"{flags} --cpus 2")
    result, x = solve(triga, tmp_path, matrix, b, f"{flags} --devices {devices} --tile-size 8K", ranks=ranks)
    np.testing.assert_allclose(x, 1, rtol=1e-11)
    assert result["iterations"] == pytest.approx(alone["iterations"], abs=2)


@pytest.mark.parametrize("method", ["schwarz", "schur"])
@pytest.mark.parametrize("seed", range(8))
def test_random_patterns_with_zero_diagonals_and_bad_scaling(triga, tmp_path, method, seed):
    random = np.random.default_rng(seed)
    size = random.integers(1, 12) ** 2
    matrix = np.eye(size) + random.normal(size=(size, size)) * (random.random((size, size)) < 3 / size)
    rows, columns = 10.0 ** random.integers(-12, 12, (2, size, 1))
    matrix = rows * random.permutation(matrix) * columns.T
    _, x = solve(
        triga, tmp_path, matrix, matrix @ (1 / columns), f"{method} --subdomains {random.integers(1, 9)}"
    )
    np.testing.assert_allclose(x * columns, 1, rtol=1e-6)


@pytest.mark.parametrize("method", ["schwarz --overlap 0", "schur"])
def test_a_singular_block_of_a_regular_matrix_is_no_obstacle(triga, tmp_path, method):
    matrix = np.array([[1, 1, 1, 0], [1, 1, 0, 0.5], [0.5, 0, 2, 1], [0, 1, 0, 2]])
    _, x = solve(triga, tmp_path, matrix, matrix.sum(axis=1, keepdims=True), f"{method} --subdomains 2")
    np.testing.assert_allclose(x, 1, rtol=1e-12)


@pytest.mark.parametrize("method", ["schwarz", "schwarz --multiplicative", "schur --interface iterative"])
@pytest.mark.parametrize("penalty", [1e12, 1e30])
def test_values_held_by_a_penalty_do_not_hide_the_other_rows(triga, tmp_path, method, penalty):
    matrix = convection_diffusion(20, 0)
    matrix[range(20), range(20)] = penalty
    expected = np.random.default_rng(2).uniform(1, 2, (len(matrix), 1))
    _, x = solve(triga, tmp_path, matrix, matrix @ expected, method)
    np.testing.assert_allclose(x, expected, rtol=1e-9)


def test_the_transposed_system_is_solved(triga, tmp_path):
    matrix = convection_diffusion(9, 3)
    files = write(tmp_path / "a.mtx", matrix), write(tmp_path / "b.mtx", np.ones((81, 1)))
    triga.run("solve", *files, "--transpose", "--method", "schwarz", "-o", tmp_path / "x.npy")
    np.testing.assert_allclose(matrix.T @ np.load(tmp_path / "x.npy"), 1, rtol=1e-12)


def test_gmres_takes_over_where_cg_breaks_down(triga, tmp_path):
    matrix = convection_diffusion(15, 0) - 0.5 * np.eye(225)
    assert solve(triga, tmp_path, matrix, np.ones((225, 1)), "schwarz")[0]["krylov"] == "gmres"
    run = triga.run("solve", tmp_path / "a.mtx", "--method", "schwarz", "--krylov", "cg", status=1)
    assert "not definite: use --krylov gmres" in run.stderr


def test_a_negative_definite_matrix_gets_cg_and_an_unsymmetric_one_cannot(triga, tmp_path):
    assert (
        solve(triga, tmp_path, -convection_diffusion(9, 0), np.ones((81, 1)), "schwarz")[0]["krylov"] == "cg"
    )
    path = write(tmp_path / "a.mtx", convection_diffusion(9, 1))
    assert (
        "CG needs a symmetric"
        in triga.run("solve", path, "--method", "schwarz", "--krylov", "cg", status=2).stderr
    )


@pytest.mark.parametrize("method", ["schwarz", "schur"])
@pytest.mark.parametrize("fault", ["constants", "repeated row", "empty row"])
@pytest.mark.parametrize("fits", [True, False])
def test_a_singular_matrix_is_never_a_success(triga, tmp_path, method, fault, fits):
    matrix = convection_diffusion(9, 0)
    if fault == "constants":
        matrix -= np.diag(matrix.sum(axis=1))
    else:
        matrix[70] = matrix[3] * (fault == "repeated row")
    b = np.random.default_rng(1).normal(size=(81, 1))
    files = write(tmp_path / "a.mtx", matrix), write(tmp_path / "b.mtx", matrix @ b if fits else b)
    run = triga.run("solve", *files, "-o", tmp_path / "x.mtx", "--method", method, status=1)
    assert ("row 71" if fault == "empty row" else "singular") in run.stderr
    assert not (tmp_path / "x.mtx").exists()


def test_a_huge_trial_solution_cannot_hide_that_a_matrix_is_singular(triga, tmp_path):
    matrix = np.array([[1, 0, 0, 0, 0], [0, 5, 0, 0, 0], [1, 0, 1, -6, 0], [0, 0, 0, 1, 6], [2, 0, 1, -6, 0]])
    flags = "--method schur --interface iterative --subdomains 4 --coarse off"
    assert (
        "singular" in triga.run("solve", write(tmp_path / "a.mtx", matrix), *flags.split(), status=1).stderr
    )


def test_a_missed_tolerance_fails_with_the_backward_error_and_advice(triga, tmp_path):
    flags = ("--method", "schwarz", "--max-iterations", 3, "-o", tmp_path / "u.vtu")
    run = triga.run(*SQUARE, 32, *flags, status=1, ranks=2)
    assert "not converged: after 3 iterations the backward error is" in run.stderr
    assert "more --max-iterations" in run.stderr
    assert not (tmp_path / "u.vtu").exists()


@pytest.mark.parametrize("method", ["schwarz", "schur --interface iterative"])
def test_the_coarse_space_keeps_iterations_from_growing_with_the_subdomains(triga, method):
    growth = {
        coarse: iterations(triga, 128, f"{method} --coarse {coarse} --subdomains 256")
        / iterations(triga, 32, f"{method} --coarse {coarse} --subdomains 16")
        for coarse in ("on", "off")
    }
    # One level needs iterations in proportion to the subdomains along an edge.
    assert growth["off"] == pytest.approx(4, rel=0.2)
    assert growth["on"] < growth["off"] / 2


def test_overlap_turns_and_krylov_methods_each_save_iterations(triga):
    plain = "schwarz --subdomains 8 --coarse off --krylov"
    alone = iterations(triga, 32, f"{plain} none")
    assert iterations(triga, 32, f"{plain} none --overlap 4") < 0.5 * alone
    assert iterations(triga, 32, f"{plain} none --multiplicative") == pytest.approx(alone / 2, rel=0.2)
    assert (
        iterations(triga, 32, f"{plain} gmres") < iterations(triga, 32, f"{plain} gmres --restart 3") < alone
    )


def test_dirichlet_neumann_converges_whatever_the_mesh_size_if_it_is_relaxed(triga):
    alone = "dirichlet-neumann --krylov none"
    # The square's halves are mirror images, for which one step is exact; this makes them differ.
    uneven = f"{alone} --conductivity 1+x*y+y"
    assert 3 < iterations(triga, 96, uneven) <= iterations(triga, 24, uneven) + 3 < 40
    run = triga.run(*SQUARE, 24, "--method", *alone.split(), "--relaxation", 1, status=1)
    assert "--relaxation" in run.stderr


def read_published(name):
    path = published_path(f"matrices/{name}.mtx.gz")
    with gzip.open(path, "rt") as file:
        is_symmetric = "symmetric" in file.readline()
        entries = np.loadtxt(file, comments="%")[1:]
    if is_symmetric:
        entries = np.vstack([entries, entries[entries[:, 0] != entries[:, 1]][:, [1, 0, 2]]])
    return path, entries[:, 0].astype(int) - 1, entries[:, 1].astype(int) - 1, entries[:, 2]


@pytest.mark.parametrize("method", ["schwarz", "schur"])
@pytest.mark.parametrize(
    "name",
    [
        "494_bus",
        "bcsstk13",
        "Si2",
        "tumorAntiAngiogenesis_2",
        "hangGlider_2",
        "west0479",
        "nnc1374",
        "cavity10",
        "bayer10",
        "rajat19",
        "sherman3",
    ],
)
def test_the_published_matrices_are_solved_or_fail_clearly(triga, tmp_path, method, name):
    path, rows, columns, values = read_published(name)
    command = ("solve", path, "--method", method, "--subdomains", 4, "--cpus", 2, "-o", tmp_path / "x.npy")
    with triga.start(*command) as process:
        _, stderr = process.communicate(timeout=PATIENCE_SECONDS)
    # This one is singular but for a digit or two, so rounding decides whether a cycle gains.
    if (name, method, process.returncode) == ("nnc1374", "schwarz", 1):
        assert "--method schur" in stderr
        return
    assert process.returncode == 0, stderr
    x, b = np.load(tmp_path / "x.npy").ravel(), np.bincount(rows, values)
    residual = b - np.bincount(rows, values * x[columns])
    assert abs(residual).max() <= 1.1e-14 * (
        np.bincount(rows, abs(values)).max() * abs(x).max() + abs(b).max()
    )
