"""Without flags, `triga advect` is stable and second order for any tracer, wind, edge and step."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from advect_driver import advect, psi_after, refusal, write_netcdf
from mpdata import Problem, noise, periodic_faces

pytestmark = pytest.mark.one_worker
TURN = 2 * np.pi


@pytest.fixture
def run(triga, tmp_path):
    """The tracer after some steps, and the result."""

    def carry(problem, steps, *flags):
        arrays, report = advect(triga, *problem.save(tmp_path / "in.npz"), "--steps", steps, *flags)
        return arrays["psi"], report["result"]

    return carry


def faster(problem, factor):
    return replace(problem, courant=[factor * c for c in problem.courant])


def uniform_wind(psi, courant, boundary="periodic"):
    faces = periodic_faces([np.full(psi.shape, float(c)) for c in courant])
    return Problem(psi, faces, [boundary] * psi.ndim)


@pytest.mark.parametrize(
    ("shape", "boundaries", "flags"),
    [
        ((40,), "wall", "--iterations 3"),
        ((13, 11), "open,periodic", "--precision single"),
        ((5, 6, 7), "open,wall,periodic", "--nonoscillatory"),
    ],
)
def test_a_uniform_mixing_ratio_stays_so_in_any_wind(run, shape, boundaries, flags):
    problem = replace(
        faster(noise(shape, boundaries, g=True), 9), psi=np.full(shape, 4e-4), form="mixing-ratio"
    )
    psi, result = run(problem, 300, *flags.split())
    np.testing.assert_array_equal(psi, problem.psi.astype(psi.dtype))
    assert result["tracers"][0]["form"] == "mixing-ratio"


def globe(u, v, psi):
    latitude, longitude = np.arange(-90.0, 91, 10), np.arange(0.0, 360, 10)
    place = np.radians(np.meshgrid(latitude, longitude, indexing="ij"))
    return {
        "lat": ("float", "lat", latitude, 'units="degrees_north"'),
        "lon": ("float", "lon", longitude, 'units="degrees_east"'),
    } | {name: ("double", "lat lon", field(*place)) for name, field in {"u": u, "v": v, "psi": psi}.items()}


def test_a_uniform_mixing_ratio_stays_so_on_the_poles(triga, tmp_path):
    fields = globe(lambda y, x: 30 * np.sin(x + y), lambda _, x: 20 * np.cos(x), lambda y, _: 0 * y + 0.1)
    path = write_netcdf(tmp_path / "in.nc", fields)
    psi = psi_after(triga, path, "--dt", 86400, "--steps", 10, "--form", "mixing-ratio")
    np.testing.assert_array_equal(psi, 0.1)


def test_a_rigid_rotation_across_the_poles_leaves_a_uniform_density_nearly_so(triga, tmp_path):
    fields = globe(
        lambda y, x: -25 * np.sin(y) * np.cos(x), lambda _, x: 25 * np.sin(x), lambda y, _: 0 * y + 1
    )
    run = (write_netcdf(tmp_path / "in.nc", fields), "--dt", 7200, "--steps", 30)
    arrays, report = advect(triga, *run)
    assert np.abs(arrays["psi"] - 1).max() < 0.015
    assert abs(report["result"]["mass_change"]) < 1e-14
    # Nothing comes in through a pole, and tiles that do not hold one still see it.
    again = psi_after(triga, *run, "--boundary", "open,periodic", "--inflow", 5, "--tile-size", "1K")
    np.testing.assert_array_equal(again, arrays["psi"])


def test_an_uneven_cap_keeps_its_mass(triga, tmp_path):
    fields = globe(lambda y, _: 0 * y, lambda _, x: 25 * np.sin(x), lambda _, x: 2 + np.sin(x))
    report = triga.report("advect", write_netcdf(tmp_path / "in.nc", fields), "--dt", 7200, "--steps", 3)
    assert abs(report["result"]["mass_change"]) < 1e-14


def swirl(x, y):
    """A wind that turns and diverges, and its divergence."""
    u, v = 0.6 + 0.3 * np.sin(TURN * x) * np.cos(TURN * y), 0.4 * np.sin(TURN * (x + y))
    return u, v, TURN * (0.3 * np.cos(TURN * x) * np.cos(TURN * y) + 0.4 * np.cos(TURN * (x + y)))


@pytest.mark.parametrize("mean", [0, 2], ids=["signed", "positive"])
@pytest.mark.parametrize("form", ["density", "mixing-ratio"])
def test_any_tracer_converges_at_second_order_in_a_divergent_wind(run, form, mean):
    def start(x, y):
        return mean + np.sin(TURN * x) * np.cos(TURN * y)

    def error(n):
        x, y = (np.indices((n, n)) + 0.5) / n
        g = 2 + np.cos(TURN * y)

        # With this G the wind is `swirl` over G. Follow it back to where each cell's fluid came from.
        def backwards(_, state):
            u, v, spread = swirl(*state.reshape(3, -1)[:2])
            return -(np.array([u, v, spread]) / (2 + np.cos(TURN * state.reshape(3, -1)[1]))).ravel()

        origin = solve_ivp(
            backwards, (0, 0.125), np.ravel([x, y, 0 * x]), t_eval=[0.125], rtol=1e-9, atol=1e-9
        )
        x0, y0, growth = origin.y.reshape(3, n, n)
        exact = start(x0, y0) * (np.exp(growth) if form == "density" else 1)
        faces = periodic_faces([swirl(x - 0.5 / n, y)[0], swirl(x, y - 0.5 / n)[1]])
        problem = Problem(start(x, y), [c / 4 for c in faces], ["periodic"] * 2, {"g_factor": g}, form)
        return np.abs(run(problem, n // 2)[0] - exact).max()

    assert np.log2(error(64) / error(128)) > 1.8


def test_a_mixing_ratio_converges_at_second_order_where_the_wind_is_calm(run):
    def error(n):
        # With u = sin x, tan(x/2) grows as exp(t).
        x, time = (np.arange(n) + 0.5) * TURN / n, 0.1 * TURN
        origin = 2 * np.arctan(np.tan(x / 2) * np.exp(-time))
        wind = 0.4 * np.sin(np.arange(n + 1) * TURN / n)
        problem = Problem(400 + np.sin(x + 1), [wind], ["periodic"], form="mixing-ratio")
        return np.abs(run(problem, n // 4)[0] - 400 - np.sin(origin + 1)).max()

    assert np.log2(error(128) / error(256)) > 1.8


def test_a_signed_tracer_is_as_accurate_as_one_on_a_large_background(run):
    wave = np.sin(TURN * (np.arange(100) + 0.5) / 100)
    signed, lifted = (run(uniform_wind(wave + lift, [0.4]), 250)[0] - lift for lift in (0, 1e6))
    np.testing.assert_allclose(signed, lifted, atol=1e-7)
    assert np.abs(signed - wave).max() < 1e-3


@pytest.mark.parametrize("flags", ["", "--nonoscillatory"])
def test_a_signed_density_does_not_grow_in_a_rough_wind(run, flags):
    problem = noise((12, 12), signed=True)
    assert np.abs(run(problem, 4000, *flags.split())[0]).sum() < np.abs(problem.psi).sum()


def test_piles_of_opposite_signs_do_not_feed_each_other_in_a_fast_random_wind(run):
    random = np.random.default_rng(1)
    faces = periodic_faces(list(random.uniform(-0.3, 0.3, (2, 150, 150))))
    problem = Problem(random.uniform(-1, 1, (150, 150)), faces, ["periodic"] * 2)
    assert np.abs(run(problem, 8000)[0]).max() < 12


def test_a_mixing_ratio_keeps_its_range_where_the_wind_converges(run):
    x, y = np.indices((40, 30)) * TURN / np.reshape([40, 30], (2, 1, 1))
    faces = periodic_faces([0.2 * np.sin(x + y), 0.1 * np.cos(2 * y - x)])
    problem = Problem(400 + np.cos(x) * np.sin(y), faces, ["periodic"] * 2, form="mixing-ratio")
    for steps in (100, 5000):
        assert np.abs(run(problem, steps)[0] - 400).max() < 1.01


def test_rounding_below_zero_does_not_make_a_tracer_signed(run):
    box = np.where(np.arange(50) // 10 == 2, 1, -1e-20)
    assert run(uniform_wind(box, [0.3]), 40)[0].min() > -1e-18
    assert run(uniform_wind(-box.clip(min=0), [0.3]), 40)[0].max() <= 0


@pytest.mark.parametrize(
    ("scale", "precision"),
    [
        (1e-20, "double"),
        (1e-300, "double"),
        (1e100, "double"),
        (1e306, "double"),
        (1e-30, "single"),
        (1e37, "single"),
    ],
)
@pytest.mark.parametrize("flags", ["", "--nonoscillatory"])
def test_the_scale_of_a_tracer_does_not_matter(run, scale, precision, flags):
    problem = replace(noise((11, 7, 13), "open"), inflow=0.5)
    scaled = replace(problem, psi=scale * problem.psi, inflow=scale * 0.5)
    psi, result = run(scaled, 3, "--precision", precision, *flags.split())
    tolerance = 1e-12 if precision == "double" else 1e-5
    np.testing.assert_allclose(psi / scale, run(problem, 3, *flags.split())[0], rtol=0, atol=tolerance)
    assert (result["min"], result["max"]) == (psi.min(), psi.max())


@pytest.mark.parametrize(
    ("scale", "inflow", "message"),
    [(1e-300, None, "too small for single"), (1, 1e39, "--inflow must be finite")],
)
def test_what_single_precision_cannot_hold_is_refused(triga, tmp_path, scale, inflow, message):
    problem = replace(uniform_wind(np.full(5, scale), [0.1], "open"), inflow=inflow)
    assert message in refusal(
        triga, *problem.save(tmp_path / "in.npz"), "--steps", 1, "--precision", "single"
    )


@pytest.mark.parametrize("courant", [[0.7], [-0.3, 0.2], [0.2, -0.15, 0.1]], ids=str)
def test_a_plume_on_the_inflow_edges_blows_away(run, courant):
    problem = replace(uniform_wind(np.ones((8, 64, 7)[: len(courant)]), courant, "open"), inflow=0)
    assert 0 <= run(problem, 200)[0].max() < 1e-9


@pytest.mark.parametrize("inflow", [None, 3.0])
def test_exactly_the_background_flows_in(run, inflow):
    psi = np.zeros((70, 80))
    psi[:3, :6] = np.random.default_rng(0).uniform(1, 2, (3, 6))
    problem = replace(uniform_wind(psi, [0.3, 0.2], "open"), inflow=inflow)
    if inflow is not None:
        # Elsewhere the background would reach the far edges, and leave.
        problem.courant[0][-1] = problem.courant[1][:, -1] = 0
    edges = (psi[0], psi[:, 0]) if inflow is None else (np.full(80, inflow), np.full(70, inflow))
    gain = 20 * (0.3 * edges[0].sum() + 0.2 * edges[1].sum())
    assert run(problem, 20)[0].sum() == pytest.approx(psi.sum() + gain, rel=1e-13)


def amplification(courant):
    """The most by which the two passes multiply any small wave on a uniform background, by von Neumann."""
    angles = np.ix_(*[np.linspace(-np.pi, np.pi, 81)] * len(courant))
    waves = list(zip(np.abs(courant), angles, strict=True))
    donor = 1 - sum(c * (1 - np.exp(-1j * k)) for c, k in waves)
    cross = (sum(c * np.sin(k) for c, k in waves) ** 2 - sum((c * np.sin(k)) ** 2 for c, k in waves)) / 2
    return np.abs(donor * (1 + sum((c - c * c) * (1 - np.cos(k)) for c, k in waves) - cross)).max()


@pytest.mark.parametrize(
    "direction", [(1,), (0, -1), (1, 1), (1, -0.3), (0.02, 1), (0, 0, 1), (1, 1, -1), (1, 0.4, 0.1)], ids=str
)
def test_steps_are_divided_until_they_are_stable_and_no_further(run, direction):
    courant = 100 * np.array(direction)
    substeps = run(uniform_wind(np.ones([3] * len(courant)), courant), 1)[1]["substeps"]
    assert amplification(courant / substeps) < 1 + 1e-12
    assert np.abs(courant).sum() == substeps or amplification(courant / (0.93 * substeps)) > 1 + 1e-12


def test_a_diagonal_wind_at_courant_number_one_brings_a_bump_back(run):
    start = 1 + np.exp(-((np.indices((48, 48)) - 24) ** 2).sum(0) / 72)
    psi, result = run(uniform_wind(start, [0.5, 0.5]), 96)
    assert result["substeps"] == 2
    assert np.abs(psi - start).max() < 0.05
    assert run(uniform_wind(start, [0.5, 0.5]), 1, "--iterations", 1)[1]["substeps"] == 1


def test_a_wind_that_turns_through_the_diagonal_between_records_is_divided(triga, tmp_path):
    gale = np.full((4, 4), 9.0)
    grid = {name: ("double", name, 1000 * np.arange(4), 'units="m"') for name in "yx"}
    fields = {
        "time": ("double", "time", [0, 1], 'units="hours since 2000-01-01"'),
        "u": ("double", "time y x", [gale, 0 * gale]),
        "v": ("double", "time y x", [0 * gale, gale]),
        "psi": ("double", "y x", gale),
    }
    path = write_netcdf(tmp_path / "in.nc", grid | fields)
    result = triga.report("advect", path, "--dt", 100, "--steps", 36)["result"]
    assert (result["courant"], result["substeps"]) == (pytest.approx(0.9), 2)


def test_a_step_longer_than_the_records_interval_skips_none(triga, tmp_path):
    tide = np.multiply.outer([0, 0.01, 0, 0.01, 0], np.ones((2, 20)))
    grid = {
        name: ("double", name, 1000 * np.arange(size), 'units="m"') for name, size in (("y", 2), ("x", 20))
    }
    fields = {
        "time": ("double", "time", [0, 6, 12, 18, 24], 'units="hours since 2000-01-01"'),
        "u": ("double", "time y x", tide),
        "v": ("double", "time y x", 0 * tide),
        "psi": ("double", "y x", [1.0 * (np.arange(20) == 5)] * 2),
    }
    run = (write_netcdf(tmp_path / "in.nc", grid | fields), "--steps", 1, "--iterations", 1, "--dt")
    assert psi_after(triga, *run, 86400)[0] @ np.arange(20) == pytest.approx(5 + 0.005 * 86.4)
    assert "the winds end after 0 of the 1 steps" in refusal(triga, *run, 144000)


def test_a_small_cell_between_large_ones_does_not_go_negative(run):
    # Here a Courant number of 0.9 would let the second pass draw on the small cell from both sides.
    g = np.where(np.arange(8) == 4, 1.0, 50.0)
    problem = replace(uniform_wind(np.array([0, 0, 1, 0, 0.01, 1, 0, 0]), [0.9]), others={"g_factor": g})
    problem.psi[2:4] = 20, 0.001
    assert run(problem, 1)[0].min() >= 0


@pytest.mark.parametrize("shape", [(200,), (30, 30), (10, 10, 10)], ids=str)
def test_a_spiky_tracer_stays_positive_in_a_fast_and_rough_wind(run, shape):
    random = np.random.default_rng(1)
    problem = replace(faster(noise(shape, "open"), 30), psi=10 ** random.uniform(-12, 0, shape))
    assert run(problem, 2)[0].min() >= 0


def test_a_courant_number_that_rounding_leaves_above_one_shifts_by_a_cell(run):
    box = (np.arange(20) < 5) * 1.0
    np.testing.assert_array_equal(run(uniform_wind(box, [1 + 2e-8]), 3)[0], np.roll(box, 3))


def test_an_example_keeps_its_step_only_with_its_own_edges(triga):
    published = triga.run("advect", "--example", "cone", "--steps", 1)
    assert not published.stderr
    assert "parts" not in published.stdout
    assert (
        "in 2 parts"
        in triga.run("advect", "--example", "cone", "--steps", 1, "--boundary", "periodic").stdout
    )
