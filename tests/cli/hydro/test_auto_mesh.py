"""The default mesh of `triga hydro` is Lagrangian until its zones are distorted."""

import shutil

import numpy as np
import pytest

from driver import strict_json
from hydro_driver import COLD, ROOT, SHEAR, box, hydro, problem, saved, sphere, table_of, totals

pytestmark = pytest.mark.one_worker


def kinetic_energy(gas):
    return totals(gas)[1] - gas["specific_energy"] @ (gas["density"] * gas["volume"])


def gresho(zones, end):
    """A steady vortex, of the radius 0.4."""

    def gas_at(x, y, z):
        radius = np.hypot(x - 0.5, y - 0.5)
        ring = min(radius, 0.4)
        spin = 5 if radius < 0.2 else 2 / ring - 5
        pressure = 5 + 12.5 * ring**2 + (4 - 20 * ring + 4 * np.log(5 * ring) if radius > 0.2 else 0)
        return {"pressure": pressure, "velocity": (spin * (0.5 - y), spin * (x - 0.5), 0)}

    return problem((zones, zones, 1), end, COLD, *table_of((zones, zones, 1), gas_at))


def test_a_vortex_keeps_turning(triga, tmp_path):
    path = saved(tmp_path, gresho(36, 2))
    gas, report = hydro(triga, path)
    assert kinetic_energy(gas) > 0.87 * kinetic_energy(hydro(triga, path, "--max-cycles", 0)[0])
    assert (report["result"]["mesh"], report["result"]["folded_zones"]) == ("auto", 0)


def test_a_lagrangian_mesh_that_locks_says_so(triga, tmp_path):
    path = saved(tmp_path, gresho(16, 0.3))
    assert "locks" in triga.run("hydro", path, "--mesh", "lagrangian").stderr
    assert triga.run("hydro", path).stderr == ""


PULSE = problem((9, 10, 11), 0.5, {"density": 1, "pressure": 1}, sphere((0.4, 0.5, 0.6), 0.3, pressure=2))


@pytest.mark.parametrize("source", ["--example=sod", PULSE], ids=["tube", "pulse"])
def test_without_distortion_it_is_the_lagrangian_mesh(triga, tmp_path, source):
    run = source if source.startswith("--") else saved(tmp_path, source)
    gas, report = hydro(triga, run)
    assert report["result"]["relaxed_zones"] == 0
    for name, values in hydro(triga, run, "--mesh", "lagrangian")[0].items():
        np.testing.assert_array_equal(gas[name], values)


@pytest.mark.parametrize("flags", ["", "--zones 8", "--zones 32,32,16", "--max-cycles 12", "--max-cycles 25"])
def test_the_first_example_runs_clean(triga, flags):
    run = triga.run("hydro", "--example", "sedov", *flags.split(), "--json")
    assert run.stderr == ""
    assert strict_json(run.stdout)["result"]["folded_zones"] == 0


def test_zones_far_from_the_distortion_keep_their_gas(triga):
    gas, report = hydro(triga, "--example", "sedov", "--zones", 20)
    masses = (gas["density"] * gas["volume"]).reshape(20, 20, 20) / (1.125 / 20) ** 3
    remapped = np.argwhere(abs(masses - 1) > 1e-12)
    assert 0 < remapped.max() < 6
    assert report["result"]["relaxed_zones"] == remapped.max() ** 3


def test_a_restart_changes_no_bit_before_or_after_the_mesh_relaxes(triga, tmp_path):
    path = saved(tmp_path, SHEAR)
    relaxed = []
    for cycles in (1, 3, 9, 30, 45):
        gas, report = hydro(triga, path, "--max-cycles", cycles, "--checkpoint", tmp_path / "saved")
        relaxed.append(report["result"]["relaxed_zones"])
    assert 0 == relaxed[0] < relaxed[-2] < relaxed[-1]
    for name, values in hydro(triga, path, "--max-cycles", 45)[0].items():
        assert gas[name].tobytes() == values.tobytes(), name


# The fixture is of this problem at cycle 12, from the first release and without `--mesh`.
FIRST = problem(
    (8, 7, 1), 0.4, {"density": 1, "pressure": 0.1}, sphere((0.3, 0.4, 0), 0.2, density=2, pressure=9)
)


def test_a_checkpoint_of_the_first_release_goes_on_with_the_new_defaults(triga, tmp_path):
    folder = shutil.copytree(ROOT / "tests/fixtures/checkpoints/hydro-default-mesh-1", tmp_path / "saved")
    run = (saved(tmp_path, FIRST), "--checkpoint", folder)
    assert "different problem" in triga.run("hydro", *run, "--mesh", "ale", status=2).stderr
    (line,) = triga.run("hydro", *run, "--max-cycles", 15).stderr.splitlines()
    assert "limiter" in line
    assert "mesh is auto in place of lagrangian" in line
    gas, report = hydro(triga, *run)
    assert report["result"]["time"] == 0.4
    # Its sphere took the seven zones whose centres it holds.
    assert totals(gas)[0] == pytest.approx(1 + 7 / 56, rel=1e-13)


QUADRANTS = problem(
    (1, 44, 40),
    0.3,
    {"density": 1.5, "pressure": 1.5},
    box((0, 0, 0.5), (1, 0.5, 1), density=0.5, pressure=0.3, velocity=(0, 1.2, 0)),
    box((0, 0.5, 0), (1, 1, 0.5), density=0.5, pressure=0.3, velocity=(0, 0, 1.2)),
    box((0, 0, 0), (1, 0.5, 0.5), density=0.1, pressure=0, velocity=(0, 1.2, 1.2)),
    ends=("reflecting", "free", "free"),
)
# Without viscosity, the hourglass control alone acts on the cold gas, and takes much of it below 0.
INVISCID = (
    problem((12, 12, 1), 0.3, COLD, sphere((0.4, 0.5, 0), 0.2, pressure=1, velocity=(1, 0.5, 0)))
    + "[method]\nquadratic_viscosity = 0\nlinear_viscosity = 0\n"
)


@pytest.mark.parametrize("mesh", ["auto", "lagrangian", "ale"])
@pytest.mark.parametrize("text", [QUADRANTS, INVISCID], ids=["quadrants", "inviscid"])
def test_no_energy_is_negative_even_before_a_tangle(triga, tmp_path, text, mesh):
    run = (saved(tmp_path, text), "--mesh", mesh)
    with triga.start("hydro", *run, "--max-cycles", 600, "-o", tmp_path / "last.npz") as process:
        assert "tangled" in process.communicate()[1] or process.returncode == 0
    with np.load(tmp_path / "last.npz") as gas:
        assert gas["specific_energy"].min() >= 0
        assert totals(gas) == pytest.approx(totals(hydro(triga, *run, "--max-cycles", 0)[0]), rel=1e-12)
