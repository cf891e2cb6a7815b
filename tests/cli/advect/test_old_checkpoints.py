"""The same command goes on from a checkpoint of release 0.1, with today's defaults.

Each fixture holds what that release left after `RUNS[name]` with `--steps 4 --snapshot-every 2`: its
checkpoint, and its output as `out.nc`.
"""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from advect_driver import psi_after, read_netcdf, write_netcdf
from driver import ROOT
from mpdata import Problem, periodic_faces

FIXTURES = ROOT / "tests/fixtures/checkpoints"
ROW, COLUMN = np.indices((6, 8))
# Signed and faint, in a divergent wind that is too fast to be stable.
FAINT = Problem(
    ((3 * ROW + COLUMN) % 7 - 3) * 1e-20,
    periodic_faces([0.375 + ROW % 2 / 16, 0.5 - COLUMN % 3 / 16]),
    ["periodic"] * 2,
)
PLUME = Problem((ROW + COLUMN < 3) * 1.0, periodic_faces([0 * ROW, 0 * ROW + 1.25]), ["wall", "open"])
# A region that the file cuts at the seam, with a variable that is no tracer before one that is.
LONGITUDES = np.array([0, 30, 60, 90, 120, 270, 300, 330])
REGION = {
    "lat": ("float", "lat", 2 * np.arange(6), 'units="degrees_north"'),
    "lon": ("float", "lon", LONGITUDES, 'units="degrees_east"'),
    "u": ("float", "lat lon", 10 + COLUMN, 'units="m s-1"'),
    "v": ("float", "lat lon", 0 * ROW, 'units="m s-1"'),
    "omega": (
        "float",
        "lat lon",
        ROW,
        'units="Pa s-1"',
        'standard_name="lagrangian_tendency_of_air_pressure"',
    ),
    "salt": ("float", "lat lon", 30 + COLUMN + ROW / 2, 'units="psu"'),
}
RUNS = {
    "faint": lambda folder: FAINT.save(folder / "in.npz"),
    "plume": lambda folder: [*PLUME.save(folder / "in.npz"), "--substep", "--precision", "single"],
    "region": lambda folder: [write_netcdf(folder / "in.nc", REGION), "--dt", 36000],
}


def resume(triga, folder, name, words, steps, **how):
    if not (folder / "checkpoint").exists():
        shutil.copytree(FIXTURES / f"advect-1-{name}", folder / "checkpoint")
    kept = ("--snapshot-every", 2, "-o", folder / "out.nc", "--checkpoint", folder / "checkpoint")
    return triga.run("advect", *words, "--steps", steps, *kept, **how).stderr


def frames(folder, name="psi"):
    return read_netcdf(folder / "out.nc", name).reshape(-1, 6, 8)


def test_the_rest_of_the_run_has_the_new_defaults_and_says_so_once(triga, tmp_path):
    words = RUNS["faint"](tmp_path)
    (line,) = resume(triga, tmp_path, "faint", words, 6).splitlines()
    for change in ("a signed tracer", "a faint tracer", "the wind diverges", "steps are divided"):
        assert change in line
    assert not resume(triga, tmp_path, "faint", words, 8, ranks=2)
    old = frames(FIXTURES / "advect-1-faint")
    np.testing.assert_array_equal(frames(tmp_path)[:3], old)
    rest = psi_after(triga, *replace(FAINT, psi=old[-1]).save(tmp_path / "rest.npz"), "--steps", 4)
    np.testing.assert_array_equal(frames(tmp_path)[-1], rest)


def test_the_background_is_that_of_the_input_and_not_of_the_checkpoint(triga, tmp_path):
    assert "only the background flows in" in resume(triga, tmp_path, "plume", RUNS["plume"](tmp_path), 60)
    np.testing.assert_array_equal(frames(tmp_path)[:3], frames(FIXTURES / "advect-1-plume"))
    np.testing.assert_allclose(frames(tmp_path)[-1], ROW < 3, atol=1e-5)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_file_that_is_now_read_differently_keeps_its_tracers_in_their_places(triga, tmp_path, ranks):
    message = resume(triga, tmp_path, "region", RUNS["region"](tmp_path), 6, ranks=ranks)
    assert "the input is read as" in message
    assert "a mixing ratio does not pile up (salt)" in message
    columns = [LONGITUDES.tolist().index(lon % 360) for lon in read_netcdf(tmp_path / "out.nc", "lon")]
    old = frames(FIXTURES / "advect-1-region", "salt")
    np.testing.assert_array_equal(frames(tmp_path, "salt")[:3], old[..., columns])


@pytest.mark.parametrize(
    ("name", "flags", "cause"),
    [
        ("faint", "--iterations 3", "its number of iterations is 2, not 3"),
        ("faint", "--substep", "its number of substeps is 1, not 2"),
        ("plume", "--inflow 2", "its inflow is unset, not 2"),
        ("region", "--boundary wall", "it differs in the boundaries"),
    ],
)
def test_other_flags_are_refused(triga, tmp_path, name, flags, cause):
    message = resume(triga, tmp_path, name, [*RUNS[name](tmp_path), *flags.split()], 6, status=2)
    assert f"a different problem: {cause}" in message


def test_other_winds_are_refused(triga, tmp_path):
    words = [*RUNS["region"](tmp_path)[:-1], 900]
    assert "it differs in the winds" in resume(triga, tmp_path, "region", words, 6, status=2)
