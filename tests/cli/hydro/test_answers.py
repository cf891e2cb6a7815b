"""`triga hydro` against exact solutions, and on flows that are hard for a mesh."""

import numpy as np
import pytest

from hydro_driver import COLD, MESHES, SHEAR, box, hydro, mean_error, problem, saved, sphere, totals

pytestmark = pytest.mark.one_worker
# Density against radius over the shock's, for gamma = 5/3, from Sedov's similarity solution.
SEDOV_RADII = [0, 0.3, 0.4, 0.5, 0.6, 0.65, 0.7, 0.75, 0.8, 0.84, 0.88, 0.9, 0.92, 0.94, 0.96, 0.98, 1]
SEDOV_DENSITIES = [
    0.0,
    0.01,
    0.02,
    0.06,
    0.14,
    0.21,
    0.3,
    0.44,
    0.63,
    0.86,
    1.2,
    1.43,
    1.71,
    2.08,
    2.55,
    3.17,
    4.0,
]


def radius_of(gas):
    return np.linalg.norm(gas["center"], axis=1)


def sod_density(x):
    """At time 0.2, from the star state that Toro tabulates."""
    speed, sound = (x - 0.5) / 0.2, np.sqrt(1.4)
    fan = np.clip((2 - 0.4 * speed / sound) / 2.4, 0, 1) ** 5
    return np.select([speed < 0.92745, speed < 1.75216], [np.maximum(fan, 0.42632), 0.26557], 0.125)


@pytest.mark.parametrize("mesh", MESHES)
def test_sedovs_blast_has_the_exact_profile_and_keeps_its_energy(triga, mesh):
    errors = []
    for zones in (15, 30):
        gas, report = hydro(triga, "--example", "sedov", "--zones", zones, "--mesh", mesh)
        errors.append(mean_error(gas, np.interp(radius_of(gas), SEDOV_RADII, SEDOV_DENSITIES, right=1)))
    assert errors[1] < min(0.078 if mesh == "eulerian" else 0.04, 0.75 * errors[0])
    densest = gas["density"] >= np.quantile(gas["density"], 0.99)
    assert radius_of(gas)[densest].mean() == pytest.approx(1, abs=0.03)
    assert totals(gas)[1] == pytest.approx(616.99, rel=1e-10)
    assert (report["result"]["zones"], report["result"]["time"]) == (27000, 0.01)


@pytest.mark.parametrize("mesh", MESHES)
def test_sods_tube_converges(triga, mesh):
    runs = (hydro(triga, "--example", "sod", "--zones", f"{n},1,1", "--mesh", mesh)[0] for n in (100, 400))
    coarse, fine = (mean_error(gas, sod_density(gas["center"][:, 0])) for gas in runs)
    assert fine < min(0.002, coarse / 3)


@pytest.mark.parametrize("mesh", MESHES)
@pytest.mark.parametrize(("dimensions", "zones"), [(1, 100), (2, 30), (3, 14)])
def test_nohs_implosion_converges(triga, mesh, dimensions, zones):
    errors = []
    for count in (zones, 2 * zones):
        shape = ",".join(str(count if axis < dimensions else 1) for axis in range(3))
        gas, _ = hydro(triga, "--example", "noh", "--zones", shape, "--mesh", mesh)
        radius = np.linalg.norm(gas["center"][:, :dimensions], axis=1)
        exact = np.where(radius < 0.2, 4**dimensions, (1 + 0.6 / radius) ** (dimensions - 1))
        errors.append(mean_error(gas, exact, radius < 0.33) / 4**dimensions)
    assert errors[1] < min((0.6, 0.75, 0.9)[dimensions - 1] * errors[0], (0.015, 0.1, 0.25)[dimensions - 1])


def carried(triga, tmp_path, zones, *regions):
    """Cold gas that drifts 0.2 along x through a fixed mesh, where only the remap acts."""
    text = problem(
        (zones, 1, 1),
        0.2,
        COLD | {"velocity": (1, 0, 0)},
        *regions,
        ends=("free", "reflecting", "reflecting"),
    )
    gas, report = hydro(triga, saved(tmp_path, text), "--mesh", "eulerian")
    return gas["center"][:, 0], gas, report["result"]


def test_the_remap_is_second_order(triga, tmp_path):
    def ramp(x):
        return 2 + np.tanh((x - 0.45) / 0.05)

    errors = []
    for zones in (100, 200):
        centers = (np.arange(zones) + 0.5) / zones
        x, gas, _ = carried(
            triga, tmp_path, zones, *(box((x, 0, 0), (x, 1, 1), density=ramp(x)) for x in centers)
        )
        errors.append(mean_error(gas, ramp(x - 0.2), x > 0.35))
    assert errors[0] / errors[1] > 3.5


def test_the_remap_makes_no_new_extremum_and_counts_what_leaves(triga, tmp_path):
    x, gas, result = carried(triga, tmp_path, 100, box((0.3, 0, 0), (0.5, 1, 1), density=1000))
    assert 1 - 1e-6 < gas["density"][x > 0.35].min() < gas["density"].max() <= 1000 + 1e-9
    np.testing.assert_allclose(x, (np.arange(100) + 0.5) / 100, rtol=1e-14)
    assert result["mass_escaped"] == pytest.approx(0.2 / 200.8)
    assert totals(gas) == pytest.approx((200.6, 100.3), rel=1e-10)


def test_a_moving_contact_stays_in_balance(triga, tmp_path):
    background = {"density": 1, "pressure": 0.01, "velocity": (1, 0.5, 0)}
    text = problem(
        (40, 40, 1),
        0.1,
        background,
        sphere((0.5, 0.5, 0.5), 0.1, density=100),
        ends=("free", "free", "reflecting"),
    )
    gas, _ = hydro(triga, saved(tmp_path, text), "--mesh", "eulerian")
    near = np.linalg.norm(gas["center"] - (0.6, 0.55, 0.5), axis=1) < 0.17
    assert gas["density"][near].max() > 90
    np.testing.assert_allclose(gas["pressure"][near], 0.01, rtol=1e-3)


def test_an_ale_mesh_lies_between_the_others(triga):
    meshes = [
        hydro(triga, "--example", "sedov", "--zones", 10, "--mesh", mesh)[0]["center"] for mesh in MESHES[1:]
    ]
    lagrangian, ale = (abs(centers - meshes[2]).max() for centers in meshes[:2])
    assert 0.05 * lagrangian < ale < 0.8 * lagrangian


@pytest.mark.parametrize("mesh", MESHES)
def test_a_tube_is_the_same_along_any_axis_of_any_mesh(triga, tmp_path, mesh):
    def density(axis, across, lower):
        zones, middle = np.roll((30, across, across), axis), np.roll((0.5, 1, 1), axis) + lower
        high = box([lower] * 3, middle.tolist(), density=1, pressure=1)
        text = problem(
            zones.tolist(),
            0.2,
            {"density": 0.125, "pressure": 0.1},
            high,
            lower=[lower] * 3,
            upper=[lower + 1] * 3,
        )
        gas, _ = hydro(triga, saved(tmp_path, text), "--mesh", mesh)
        assert gas["center"].mean(axis=0) == pytest.approx([lower + 0.5] * 3, abs=0.1)
        return np.moveaxis(gas["density"].reshape(zones), axis, -1)

    along_x = density(0, 1, 0)
    assert abs(density(1, 1, -7) - along_x).max() < 1e-9
    # Rounding across the tube changes the steps a little.
    wide = density(2, 3, -7)
    assert np.ptp(wide, axis=(0, 1)).max() < 1e-9
    assert abs(wide - along_x).max() < 0.01


def test_flat_zones_do_not_shorten_the_step(triga):
    runs = (hydro(triga, "--example", "sod", "--zones", zones)[1] for zones in ("100,1,1", "100,3,3"))
    line, plates = (report["result"]["cycles"] for report in runs)
    assert plates < 1.3 * line


HARD = {
    "off-centre blast": problem((13, 11, 12), 0.2, COLD, sphere((0.3, 0.4, 0.55), 0, energy=1)),
    "free surfaces": problem(
        (12, 12, 12), 0.25, COLD, sphere((0.25, 0.4, 0.55), 0.15, energy=1), ends="free"
    ),
    "strong contrast": problem(
        (10, 10, 10),
        0.004,
        {"density": 1e-3, "pressure": 1e-6},
        sphere((0.4, 0.5, 0.45), 0.2, density=1, pressure=1e3),
    ),
    "cavity": problem(
        (1, 100, 1), 0.3, COLD | {"velocity": (0, 2, 0)}, box((0, 0, 0), (1, 0.5, 1), velocity=(0, -2, 0))
    ),
    "needle": problem(
        (200, 1, 1),
        0.038,
        {"density": 1, "pressure": 0.01},
        box((0, 0, 0), (0.1, 1, 1), pressure=1000),
        box((0.9, 0, 0), (1, 1, 1), pressure=100),
        upper=(1, 1e-6, 1e-6),
    ),
    "drift": problem((4, 5, 3), 3, COLD | {"velocity": (1, 2, -3)}, ends="free"),
    "one zone": problem((1, 1, 1), 1, {"density": 1, "pressure": 1}, ends="free"),
    "nothing": problem((3, 3, 3), 1, COLD),
}


@pytest.mark.parametrize("mesh", MESHES)
@pytest.mark.parametrize("name", HARD)
def test_hard_problems_run_to_their_end(triga, tmp_path, name, mesh):
    run = (saved(tmp_path, HARD[name]), "--mesh", mesh)
    mass, energy = totals(hydro(triga, *run, "--max-cycles", 0)[0])
    gas, report = hydro(triga, *run)
    result = report["result"]
    assert result["time"] == result["end_time"]
    assert gas["volume"].min() > 0 < gas["density"].min()
    assert gas["specific_energy"].min() >= 0
    left = (mass * (1 - result["mass_escaped"]), energy * (1 - result["energy_escaped"]))
    assert totals(gas) == pytest.approx(left, rel=1e-10)
    assert mesh == "eulerian" or result["mass_escaped"] == 0


@pytest.mark.parametrize("mesh", ["auto", "ale", "eulerian"])
def test_a_remap_carries_a_vortex(triga, tmp_path, mesh):
    _, report = hydro(triga, saved(tmp_path, SHEAR.replace("end = 50", "end = 1.5")), "--mesh", mesh)
    assert report["result"]["time"] == 1.5


@pytest.mark.parametrize("zones", [(30, 4, 1), (16, 16, 1), (40, 12, 1)])
def test_an_ale_mesh_survives_a_splash_against_a_wall(triga, tmp_path, zones):
    slug = {"density": 1, "pressure": 0.01, "velocity": (-1, 0, 0)}
    text = problem(zones, 1.2, slug, ends=(("reflecting", "free"), "free", "reflecting"))
    gas, report = hydro(triga, saved(tmp_path, text), "--mesh", "ale")
    assert report["result"]["time"] == 1.2
    density = gas["density"].reshape(zones)
    np.testing.assert_allclose(density, density[:, ::-1], rtol=1e-6)
