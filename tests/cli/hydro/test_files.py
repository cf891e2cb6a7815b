"""The files that `triga hydro` reads and writes, and what it says when something is wrong."""

import gzip
import re
import shutil
import threading
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersVerdict import vtkCellSizeFilter
from vtkmodules.vtkIOImage import vtkPNGReader
from vtkmodules.vtkIOXML import vtkXMLGenericDataObjectReader

from driver import PATIENCE_SECONDS, strict_json
from hydro_driver import COLD, ROOT, SHEAR, box, hydro, problem, saved, sphere, totals

pytestmark = pytest.mark.one_worker
SOD = (ROOT / "examples/hydro/sod.toml").read_text()


def read_vtk(path):
    reader = vtkXMLGenericDataObjectReader(file_name=str(path))
    reader.Update()
    return reader.GetOutput()


def picture(triga, *flags):
    """The plot's colours, from the bottom row up."""
    path = triga.folder / "plot.png"
    triga.run("hydro", *flags, "--plot", path)
    reader = vtkPNGReader(file_name=str(path))
    reader.Update()
    pixels = vtk_to_numpy(reader.GetOutput().GetPointData().GetScalars()).astype(int)
    return pixels.reshape(-1, reader.GetOutput().GetDimensions()[0], 3)


def plot(triga, *flags):
    """Which pixels show zones, and which the exact curve."""
    warmth = picture(triga, *flags) @ (1, 0, -1)
    return warmth < -100, warmth > 100


def test_regions_are_painted_in_order_and_keep_what_they_do_not_set(triga, tmp_path):
    text = problem(
        (4, 2, 2),
        1,
        {"density": 2, "specific_energy": 5},
        box((1, 0, 0), (3, 2, 2), density=4, velocity=(3, 0, 0)),
        box((2, 0, 0), (4, 2, 2), pressure=1),
        sphere((4, 1, 1), 0, energy=20),
        upper=(4, 2, 2),
        ends="free",
    )
    gas, _ = hydro(triga, saved(tmp_path, text), "--max-cycles", 0)
    np.testing.assert_allclose(gas["density"], np.repeat([2, 4, 4, 2], 4))
    np.testing.assert_allclose(gas["pressure"], np.repeat([4, 8, 1, 2], 4))
    np.testing.assert_allclose(gas["node_velocity"][:, 0], np.repeat([0, 2, 3, 2, 0], 9))


@pytest.mark.parametrize("height", [0, 0.5])
def test_a_sphere_is_a_disc_on_a_2d_mesh(triga, tmp_path, height):
    text = problem((20, 16, 1), 1, COLD, sphere((0.4, 0.5, height), 0.3, density=2))
    gas, _ = hydro(triga, saved(tmp_path, text), "--max-cycles", 0)
    radius = np.linalg.norm(gas["center"][:, :2] - (0.4, 0.5), axis=1)
    uncut = abs(radius - 0.3) > 0.04
    np.testing.assert_allclose(gas["density"][uncut], np.where(radius < 0.3, 2, 1)[uncut])


def test_a_run_that_would_all_but_never_end_says_so(triga, tmp_path):
    path = saved(tmp_path, SOD.replace("end = 0.2", "end = 1e6"))
    with triga.start("hydro", path, "--zones", "20,1,1") as process:
        watchdog = threading.Timer(PATIENCE_SECONDS, process.kill)
        watchdog.start()
        warning = process.stderr.readline()
        watchdog.cancel()
        process.terminate()
    assert re.search(r"problem.toml: in cycle 1024 .* about [12]e\+08 cycles are left", warning)
    assert triga.run("hydro", path, "--zones", "20,1,1", "--max-cycles", 1100).stderr == ""


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + SOD.replace("\n", "\r\n").rstrip().encode(),
        SOD.encode("utf-16"),
        gzip.compress(SOD.encode()),
    ],
    ids=["windows", "utf-16", "gzip"],
)
def test_a_problem_file_is_its_example_however_it_was_saved(triga, tmp_path, data):
    (tmp_path / "sod.toml").write_bytes(data)
    ours, example = (hydro(triga, source)[0] for source in (tmp_path / "sod.toml", "--example=sod"))
    np.testing.assert_array_equal(ours["density"], example["density"])


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        ("density = 0.125", "densty = 0.125", "background has no key 'densty'"),
        ("density = 0.125", "density = -1", "background.density must be above 0, not -1"),
        ("pressure = 0.1", "pressure = nan", "background.pressure must be finite"),
        ("pressure = 0.1", 'pressure = "0.1"', "must be a number"),
        ("pressure = 0.1", "energy = 1\npressure = 0.1", "one too many"),
        ("upper = [1, 1, 1]", "upper = [1, 0, 1]", "leaves the domain empty: y"),
        ("upper = [1, 1, 1]", "upper = [1, 1]", "three numbers"),
        ("zones = [200, 1, 1]", "zones = [200, 0, 1]", "must be 1 or more"),
        ("zones = [200, 1, 1]", "zones = 2.5", "whole number"),
        ("zones = [200, 1, 1]", "zones = 1e30", "too large"),
        ("gamma = 1.4", "gamma = 1", "gamma must be above 1"),
        ("gamma = 1.4", 'boundaries.x = "open"\ngamma = 1.4', "'reflecting', 'free', not 'open'"),
        ("gamma = 1.4", "method.courant = 2\ngamma = 1.4", "must be 0.9 or less"),
        ("end = 0.2", "end = 0,2", "expected a comment or whitespace"),
        ("[time]", "[tiem]", "has no key 'tiem'"),
        ("[time]\nend = 0.2", "[time]", "time needs the key 'end'"),
        ("outputs = [0.05", "outputs = [5", "after the end"),
        ("[[region]]", "[region]", "two brackets"),
        ('shape = "box"', 'shap = "box"', "has no key 'shap'"),
        ('shape = "box"', 'radius = 1\nshape = "box"', "has no key 'radius'"),
        ("upper = [0.5, 1, 1]", "upper = [-0.5, 1, 1]", "below lower along x"),
    ],
)
def test_a_bad_problem_is_refused_with_its_line(triga, tmp_path, good, bad, cause):
    path, output = saved(tmp_path, SOD.replace(good, bad)), tmp_path / "earlier.npz"
    output.write_text("kept")
    message = triga.run("hydro", path, "-o", output, status=2).stderr
    line = SOD[: SOD.index(good)].count("\n") + 1
    assert f"{path}:{line}: " in message
    assert cause in message
    assert output.read_text() == "kept"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "give a PROBLEM.toml"),
        ("absent.toml", "absent.toml"),
        ("--example sedof", "there are sedov, sod and noh"),
        ("--example sod --zones 4,4", "not N or NX,NY,NZ"),
        ("--example sod --zones 0", "1 zone or more"),
        ("--example sod --mesh fixed", "not auto, lagrangian, ale or eulerian"),
        ("--example sod --max-cycles -1", "0 or more"),
        ("--example sod -o gas.csv", ".pvd"),
        ("--example sod -o absent/gas.pvd", "cannot write"),
        ("--example sod --plot gas.jpg", ".png"),
    ],
)
def test_bad_flags_are_refused(triga, flags, cause):
    assert cause in triga.run("hydro", *flags.split(), status=2).stderr


def test_a_mesh_beyond_the_machine_fails_at_once(triga):
    assert "iB" in triga.run("hydro", "--example", "sedov", "--zones", 20_000, status=1).stderr


@pytest.mark.parametrize("ranks", [1, 2])
def test_vtk_reads_the_time_series(triga, tmp_path, ranks):
    run = ("--example", "sedov", "--zones", "7,6,5")
    gas, _ = hydro(triga, *run)
    series = tmp_path / "a <blast> & more.pvd"
    triga.run("hydro", *run, "-o", series, ranks=ranks)
    steps = list(ET.parse(series).iter("DataSet"))
    assert [float(step.get("timestep")) for step in steps] == [0, 0.002, 0.004, 0.006, 0.008, 0.01]
    first, *_, last = (read_vtk(tmp_path / step.get("file")) for step in steps)
    for name in ("density", "pressure", "specific_energy", "volume"):
        np.testing.assert_array_equal(vtk_to_numpy(last.GetCellData().GetArray(name)), gas[name])
    np.testing.assert_array_equal(
        vtk_to_numpy(last.GetPointData().GetArray("velocity")), gas["node_velocity"]
    )
    corners = vtk_to_numpy(last.GetCells().GetConnectivityArray()).reshape(-1, 8)
    np.testing.assert_allclose(vtk_to_numpy(last.GetPoints().GetData())[corners].mean(axis=1), gas["center"])
    sizes = vtkCellSizeFilter()(first)
    np.testing.assert_allclose(vtk_to_numpy(sizes.GetCellData().GetArray("Volume")), 1.125**3 / 210)


def test_a_series_of_the_first_release_goes_on_with_all_its_frames(triga, tmp_path):
    folder = shutil.copytree(ROOT / "tests/fixtures/checkpoints/hydro-1", tmp_path / "saved")
    run = ("hydro", "--example", "sod", "--zones", "12,1,1", "--mesh", "ale", "-o")
    resumed = triga.run(*run, tmp_path / "old.pvd", "--checkpoint", folder)
    assert "Resumed" in resumed.stdout
    (line,) = resumed.stderr.splitlines()
    assert "limiter" in line
    triga.run(*run, tmp_path / "new.pvd")
    for frame in range(5):
        old, new = (read_vtk(tmp_path / f"{name}_{frame:04}.vtu").GetCellData() for name in ("old", "new"))
        old, new = (vtk_to_numpy(gas.GetArray("density")) for gas in (old, new))
        # Its first cycles had another viscosity. From one frame to the next the density changes by 0.1.
        assert abs(old - new).max() < 0.02


@pytest.mark.parametrize("name", ["gas.vtu", "gas.pvtu"])
def test_vtk_reads_the_last_state(triga, tmp_path, name):
    triga.run("hydro", "--example", "sod", "-o", tmp_path / name)
    density = vtk_to_numpy(read_vtk(tmp_path / name).GetCellData().GetArray("density"))
    np.testing.assert_array_equal(density, hydro(triga, "--example", "sod")[0]["density"])


@pytest.mark.parametrize(
    ("source", "least_overlap"),
    [
        ("--example sod --zones 400,1,1", 0.95),
        ("--example noh --zones 400,1,1", 0.95),
        ("--example sedov --zones 16", 0.6),
        ("--example sedov --zones 60,60,1", 0.8),
        (problem((1, 300, 1), 0.2, COLD, sphere((0, 0.5, 0), 0, energy=3), upper=(2, 1, 3)), 0.9),
        (
            problem(
                (300, 1, 1),
                0.1,
                COLD,
                box((0.6, 0, 0), (1, 1, 1), pressure=9, velocity=(-1, 0, 0)),
                ends="reflecting",
            ),
            0.6,
        ),
        (
            SHEAR.replace("end = 50", "end = 0.1").replace("[24, 24, 1]", "[12, 12, 2]")
            + '[[region]]\nshape="sphere"\ncenter=[0,0,0]\nradius=1\ndensity=2',
            None,
        ),
    ],
    ids=["sod", "noh", "sedov", "line blast", "plane blast", "own tube", "no exact answer"],
)
def test_the_plot_has_the_zones_on_the_exact_curve(triga, tmp_path, source, least_overlap):
    flags = source.split() if source.startswith("--") else [saved(tmp_path, source)]
    zones, curve = plot(triga, *flags)
    assert zones.any()
    assert curve.any() == (least_overlap is not None)
    near_curve = np.lib.stride_tricks.sliding_window_view(np.pad(curve, 8), (17, 17))[zones].any(axis=(1, 2))
    assert near_curve.mean() >= (least_overlap or 0)


@pytest.mark.parametrize("flat", [0, 1, 2])
def test_the_plot_of_a_2d_problem_is_a_map(triga, tmp_path, flat):
    def solid(across, up, through):
        return np.insert([across, up], flat, through).tolist()

    heavy = box(solid(1.5, 0, 0), solid(2, 0.25, 1), density=5)
    text = problem(solid(16, 12, 1), 1, COLD, heavy, upper=solid(2, 1, 1))
    colours = picture(triga, saved(tmp_path, text))
    is_coloured = np.ptp(colours, axis=2) > 0
    rows = np.flatnonzero(is_coloured[:, colours.shape[1] // 2])
    # The colour bar is further right, beyond a gap.
    columns = np.flatnonzero(is_coloured[rows[0]])
    columns = columns[columns - columns[0] == np.arange(len(columns))]
    brightness = colours[np.ix_(rows, columns)].sum(axis=2)
    assert len(columns) == 2 * len(rows)
    expected = np.outer(np.arange(len(rows)) < len(rows) / 4, np.arange(len(columns)) >= 0.75 * len(columns))
    np.testing.assert_array_equal(brightness < brightness.max(), expected)


def test_a_plot_that_cannot_be_written_names_the_cause(triga, tmp_path):
    command = ("hydro", "--example", "sedov", "--zones", 8, "--plot", tmp_path / "sedov.png")
    run = triga.run(*command, status=1, under=("prlimit", "--fsize=2000"))
    assert "sedov.png: cannot write: File too large" in run.stderr
    assert not list(tmp_path.glob("*sedov*"))


def test_the_plot_of_a_coarse_mesh_has_room_for_the_exact_peak(triga):
    _, curve = plot(triga, "--example", "sedov", "--zones", 3, "--mesh", "eulerian")
    tops = [np.flatnonzero(column).max() for column in curve.T if column.any()]
    # The curve starts at the density 0 and ends at 1.
    assert (max(tops) - tops[0]) / (tops[-1] - tops[0]) == pytest.approx(4, rel=0.05)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_tangled_mesh_is_reported_and_its_last_good_state_written(triga, tmp_path, ranks):
    # Without hourglass control and viscosity, cold zones just pass through each other.
    text = problem((9, 4, 3), 1, COLD, box((0, 0, 0), (0.4, 1, 1), velocity=(1, 0, 0)))
    path = saved(tmp_path, text + "[method]\nquadratic_viscosity = 0\nhourglass = 0\n")
    run = triga.run("hydro", path, "-o", tmp_path / "last.npz", "--json", status=1, ranks=ranks)
    found = re.search(r"zone \(3, 0, 0\).* cycle (\d+) at time (\S+); try --mesh ale.*last\.npz", run.stderr)
    result = strict_json(run.stdout)["result"]
    assert (int(found[1]) - 1, float(found[2])) == (result["cycles"], pytest.approx(result["time"]))
    assert result["time"] == pytest.approx(2 / 9, rel=1e-3)
    with np.load(tmp_path / "last.npz") as gas:
        assert gas["volume"].min() > 0
        assert gas["time"] == result["time"]
        assert totals(gas) == pytest.approx(totals(hydro(triga, path, "--max-cycles", 0)[0]))


def test_a_vortex_stops_a_lagrangian_run_whose_state_is_kept_unasked(triga, tmp_path):
    (triga.folder / "problem-last-good.vtu").write_text("kept")
    message = triga.run("hydro", saved(tmp_path, SHEAR), "--mesh", "lagrangian", status=1).stderr
    assert "tangled" in message
    assert "problem-last-good-2.vtu" in message
    assert read_vtk(triga.folder / "problem-last-good-2.vtu").GetNumberOfCells() == 576
    assert (triga.folder / "problem-last-good.vtu").read_text() == "kept"


def test_folded_zones_are_counted_and_warned_of(triga, tmp_path):
    path = saved(tmp_path, SHEAR.replace("end = 50", "end = 0.6"))
    gas, report = hydro(triga, path, "--mesh", "lagrangian")
    x = gas["node_position"].reshape(25, 25, 2, 3)[:, :, 0]
    ring = [x[:-1, :-1], x[1:, :-1], x[1:, 1:], x[:-1, 1:]]
    turns = [np.cross(ring[c] - ring[c - 1], ring[(c + 1) % 4] - ring[c])[..., 2] for c in range(4)]
    folded = (np.min(turns, axis=0) < 0).sum()
    assert report["result"]["folded_zones"] == folded > 0
    assert f"{folded} of 576 zones" in triga.run("hydro", path, "--mesh", "lagrangian").stderr
    assert triga.run("hydro", path, "--mesh", "ale").stderr == ""


def test_a_folded_zone_that_all_but_stops_the_run_counts_as_a_tangle(triga, tmp_path):
    heavy = box((0.14, 0.19, 0.035), (0.59, 0.28, 0.18), density=1000, pressure=1000)
    ends = ("reflecting", "reflecting", "free")
    text = problem(
        (12, 13, 14), 5, {"density": 1, "pressure": 1}, heavy, upper=(6 / 7, 1, 1), ends=ends, gamma=5 / 3
    )
    flags = ("--mesh", "lagrangian", "-o", tmp_path / "last.npz", "--json")
    run = triga.run("hydro", saved(tmp_path, text), *flags, status=1)
    assert "tangled" in run.stderr
    assert 1024 <= strict_json(run.stdout)["result"]["cycles"] < 2000
