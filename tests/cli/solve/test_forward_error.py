"""The forward error of `triga solve` and `triga poisson`, against solutions that are known exactly."""

from fractions import Fraction

import numpy as np
import pytest

import matrices
import meshes
from driver import strict_json

pytestmark = pytest.mark.one_worker
METHODS = ["auto", "lu", "schwarz", "schur", "schur --interface iterative"]


def write_beam(path, size, row_scales=1):
    """The square of the second difference, whose condition number is 0.16 size^4. Returns A 1."""
    bands = {0: np.full(size, 6.0), 1: np.full(size - 1, -4.0), 2: np.ones(size - 2)}
    bands[0][[0, -1]] = 5
    steps = range(-2, 3)
    rows = np.concatenate([np.arange(size - abs(step)) + max(0, -step) for step in steps])
    columns = np.concatenate([np.arange(size - abs(step)) + max(0, step) for step in steps])
    values = np.concatenate([bands[abs(step)] for step in steps]) * (np.ones(size) * row_scales)[rows]
    lines = map("{} {} {!r}\n".format, (rows + 1).tolist(), (columns + 1).tolist(), values.tolist())
    path.write_text(
        f"%%MatrixMarket matrix coordinate real general\n{size} {size} {len(rows)}\n{''.join(lines)}"
    )
    return np.bincount(rows, values)


def solve(triga, *arguments, **how):
    output = triga.folder / "x.npy"
    run = triga.run("solve", *arguments, "-o", output, "--json", **how)
    return strict_json(run.stdout)["result"], np.load(output), run.stderr


def error_of(x, exact):
    return (abs(x - exact).max(axis=0) / abs(x).max(axis=0)).max()


def solve_in_fractions(matrix, b):
    rows = np.array([[Fraction(value) for value in row] for row in np.hstack([matrix, b]).tolist()])
    for pivot in range(len(rows)):
        rows[pivot] /= rows[pivot, pivot]
        others = np.arange(len(rows)) != pivot
        rows[others] -= np.outer(rows[others, pivot], rows[pivot])
    return rows[:, len(rows) :].astype(float)


@pytest.mark.parametrize(
    ("method", "ranks"), [*((method, 1) for method in METHODS), ("auto", 2), ("schur", 2)]
)
def test_refinement_wins_back_the_digits_that_a_small_backward_error_hides(triga, tmp_path, method, ranks):
    b = write_beam(tmp_path / "a.mtx", 600)
    np.save(tmp_path / "b.npy", np.outer(b, [1, 0, -(2.0**-300)]))
    result, x, warnings = solve(
        triga, tmp_path / "a.mtx", tmp_path / "b.npy", "--method", *method.split(), ranks=ranks
    )
    assert error_of(x[:, ::2], [1, -(2.0**-300)]) <= result["forward_error"] <= 1.1e-11
    assert not x[:, 1].any()
    assert "digit" not in warnings


def test_refinement_goes_on_for_as_long_as_it_gains_also_with_saved_factors(triga, tmp_path):
    write_beam(tmp_path / "a.mtx", 20000)
    for flag in ("--save-factors", "--factors"):
        result, x, _ = solve(triga, tmp_path / "a.mtx", flag, tmp_path / "a.factors")
        assert error_of(x, 1) <= result["forward_error"] <= 1e-13
        assert result["iterations"] > 3


@pytest.mark.parametrize("steps", [0, 1])
def test_a_solution_with_few_digits_says_how_many(triga, tmp_path, steps):
    write_beam(tmp_path / "a.mtx", 10000)
    result, x, warnings = solve(triga, tmp_path / "a.mtx", "--refine", steps)
    assert result["iterations"] == steps
    assert error_of(x, 1) <= result["forward_error"] <= 3 * error_of(x, 1)
    assert f"only {int(-np.log10(result['forward_error']))} correct digit" in warnings


def test_a_solution_with_no_digits_fails_unless_it_is_asked_for(triga, tmp_path):
    write_beam(tmp_path / "a.mtx", 50000)
    flags = (tmp_path / "a.mtx", "--refine", 0)
    run = triga.run("solve", *flags, "-o", tmp_path / "x.npy", status=1)
    assert "no correct digits: its forward error is estimated at" in run.stderr
    assert not (tmp_path / "x.npy").exists()
    result, x, warnings = solve(triga, *flags, "--accept-ill-conditioned")
    assert 0.1 < error_of(x, 1) <= result["forward_error"]
    assert "no correct digits" in warnings
    assert "no correct digits" in triga.run("solve", flags[0], "--schur-complement", "1", status=1).stderr


@pytest.mark.parametrize("method", ["auto", "schur"])
def test_the_scaling_of_rows_does_not_enter_the_estimate(triga, tmp_path, method):
    write_beam(tmp_path / "a.mtx", 300, 2.0 ** np.random.default_rng(1).integers(-100, 100, 300))
    result, x, _ = solve(triga, tmp_path / "a.mtx", "--method", method)
    assert error_of(x, 1) <= result["forward_error"] <= (1e-14 if method == "auto" else 1.1e-11)


@pytest.mark.parametrize("transpose", [(), ("--transpose",)])
def test_the_error_is_that_from_the_solution_in_fractions(triga, tmp_path, transpose):
    random = np.random.default_rng(2)
    left, right = np.linalg.qr(random.normal(size=(2, 12, 12)))[0]
    matrix, b = left * np.logspace(0, -13, 12) @ right, random.normal(size=(12, 3))
    files = matrices.save(tmp_path / "a.mtx", matrix), matrices.save(tmp_path / "b.npy", b)
    result, x, _ = solve(triga, *files, *transpose)
    assert (
        error_of(x, solve_in_fractions(matrix.T if transpose else matrix, b))
        <= result["forward_error"]
        < 1e-14
    )


def test_without_a_right_hand_side_the_solution_is_ones_although_row_sums_round(triga, tmp_path):
    hilbert = 1 / (1 + np.add.outer(np.arange(10), np.arange(10)))
    result, x, _ = solve(triga, matrices.save(tmp_path / "a.mtx", hilbert))
    assert error_of(x, 1) <= result["forward_error"] < 1e-14


def test_a_loose_tolerance_saves_iterations_and_the_estimate_covers_it(triga):
    example = ("--example", "convection", "--edge", 12, "--method", "schwarz")
    result, x, warnings = solve(triga, *example, "--tolerance", 1e-6)
    assert 1e-13 < error_of(x, 1) <= result["forward_error"] <= 1.1e-3
    assert result["iterations"] < solve(triga, *example)[0]["iterations"]
    assert "correct digits" in warnings


def layers(inner, outer, method):
    """Three layers across the unit square, for which linear elements are exact."""
    slope = 2 / (1 + outer / inner)
    exact = f"x<0.25 ? {slope!r}*x : (x>0.75 ? 1+{slope!r}*(x-1) : 0.5+{slope * outer / inner!r}*(x-0.5))"
    return (
        *("poisson", "--box", 20, "--dimension", 2, "--dirichlet", "xmin=0", "--dirichlet", "xmax=1"),
        *(
            "--conductivity",
            f"abs(x-0.5)<0.25 ? {inner} : {outer}",
            "--exact",
            exact,
            "--method",
            *method.split(),
        ),
    )


@pytest.mark.parametrize("method", [*METHODS, "dirichlet-neumann"])
def test_the_rounding_of_assembly_is_refined_away(triga, method):
    result = triga.report(*layers(1e11, 1, method))["result"]
    assert result["max_error"] <= result["forward_error"] <= 1.1e-11


@pytest.mark.parametrize("method", ["auto", "schwarz", "schur", "dirichlet-neumann"])
def test_a_contrast_beyond_double_precision_fails(triga, method):
    message = triga.run(*layers(3e9, 1e-9, method), "--max-iterations", 300, status=1).stderr
    assert "singular" in message
    assert "conductivity spans a factor of 3e+18" in message


@pytest.mark.parametrize("dimension", [2, 3])
def test_the_estimate_covers_the_rounding_of_thin_slanted_cells(triga, tmp_path, dimension):
    mesh = meshes.crooked(4, dimension)
    # With few bits, the coordinates stay exact and the walls straight.
    mesh.points = np.round(mesh.points * 2**20) / 2**20
    mesh.points[:, 1] *= 2.0**-18
    mesh.points[:, 1] += mesh.points[:, 0] / 4
    # The walls are insulated, so u falls along them.
    along = "x + y/4"
    flags = ("--dirichlet", f"both ends={along}", "--exact", along)
    result = triga.report("poisson", mesh.write(tmp_path / "m.msh"), *flags)["result"]
    assert result["max_error"] <= result["forward_error"] * result["max"] <= 1e-11


@pytest.mark.parametrize("flags", [("--dirichlet", "x - 0.5"), ("--source", "x - 0.5"), ("--dirichlet", "0")])
@pytest.mark.parametrize("method", ["auto", "schwarz"])
def test_an_unknown_that_cancels_to_zero_is_no_failure(triga, flags, method):
    assert triga.report("poisson", "--box", 2, *flags, "--method", method)["result"]["forward_error"] < 1e-11
