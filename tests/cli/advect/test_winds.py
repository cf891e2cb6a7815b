"""`triga advect` with winds in CF NetCDF files, in the forms in which they are published."""

import numpy as np
import pytest

from advect_driver import advect, dump, psi_after, read_netcdf, refusal, write_netcdf
from driver import published_path

pytestmark = pytest.mark.one_worker
RADIUS = 6_371_000
LAT, LON = np.arange(-90.0, 91, 5), np.arange(0.0, 360, 5)
PHI, LAMBDA = np.radians(np.meshgrid(LAT, LON, indexing="ij"))
# Whole quarters of a metre a second, so that packing and single precision lose nothing.
U, V = (
    np.round(80 * np.cos(PHI) * (1 + np.sin(LAMBDA))) / 4,
    np.round(30 * np.cos(PHI) * np.cos(2 * LAMBDA)) / 4,
)
RUN = ("--dt", 1800, "--steps", 20)
RELEASE = ("--release", "30,5,2500")


def axes(lat=LAT, lon=LON):
    return {
        "lat": ("float", "lat", lat, 'units="degrees_north"'),
        "lon": ("float", "lon", lon, 'units="degrees_east"'),
    }


def winds(u=U, v=V, dimensions="lat lon", units="m s-1"):
    return {name: ("double", dimensions, values, f'units="{units}"') for name, values in (("u", u), ("v", v))}


def hours(values, since="2000-01-01"):
    return {"time": ("double", "time", values, f'units="hours since {since}"')}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return write_netcdf(tmp_path_factory.mktemp("winds") / "plain.nc", axes() | winds())


@pytest.fixture(scope="module")
def expected(triga, plain):
    return psi_after(triga, "--wind", plain, *RELEASE, *RUN)


def packed(values):
    return (
        "short",
        "lat lon",
        ((values - 8) * -4).astype(int),
        "scale_factor=-0.25",
        "add_offset=8.",
        "_FillValue=-32767s",
        "valid_range=-125.f,160.f",
    )


def from_date_line(values):
    return np.roll(values, 36, -1)[..., [*range(72), 0]]


FORMS = {
    "descending": (axes(lat=LAT[::-1]) | winds(U[::-1], V[::-1]), "", lambda psi: psi[::-1]),
    "both date lines": (
        axes(lon=np.arange(-180.0, 181, 5)) | winds(from_date_line(U), from_date_line(V)),
        "",
        lambda psi: np.roll(psi, -36, 1),
    ),
    "packed": (axes() | {"uwnd": packed(U), "vwnd": packed(V)}, "", None),
    "transposed": (axes() | winds(U.T, V.T, "lon lat"), "", None),
    "centimetres": (axes() | winds(100 * U, 100 * V, units="cm s**-1"), "", None),
    "an origin that is no date": (
        axes() | hours([0, 99], "the start") | winds([U, U], [V, V], "time lat lon"),
        "--steady",
        None,
    ),
    "levels": (axes() | hours([0]) | winds([[0 * U, U]], [[U, V]], "time level lat lon"), "--level 1", None),
    "a later record": (
        axes() | hours([0, 1]) | winds([V, U], [U, V], "time lat lon"),
        "--record 1 --steady",
        None,
    ),
    "other names": (axes() | dict(zip("ab", winds().values(), strict=True)), "--u-name a --v-name b", None),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_a_file_does_not_change_the_answer(triga, tmp_path, expected, form):
    variables, flags, restore = FORMS[form]
    path = write_netcdf(tmp_path / "wind.nc", variables, "netCDF-4")
    psi = psi_after(triga, "--wind", path, *RELEASE, *RUN, *flags.split())
    np.testing.assert_allclose(restore(psi) if restore else psi, expected, rtol=0, atol=1e-12)


def test_a_tracer_is_matched_to_the_winds_by_its_coordinates(triga, tmp_path, plain, expected):
    start = psi_after(triga, "--wind", plain, *RELEASE, "--dt", 1, "--steps", 0)
    marked = np.where(start == 0, -999, start)
    ozone = ("double", "lat lon", np.roll(marked[::-1], 36, 1), "missing_value=-999.", 'units="µg m-3"')
    path, output = (
        write_netcdf(tmp_path / "in.nc", axes(LAT[::-1], LON - 180) | {"o3": ozone}),
        tmp_path / "out.nc",
    )
    assert (
        "missing values count as 0" in triga.run("advect", path, "--wind", plain, *RUN, "-o", output).stderr
    )
    np.testing.assert_array_equal(read_netcdf(output, "o3"), expected.ravel())
    assert 'o3:units = "µg m-3"' in dump(output, "-h")
    assert read_netcdf(output, "cell_area").sum() == pytest.approx(4 * np.pi * RADIUS**2, rel=1e-12)


def centre_of(psi):
    """The latitude and longitude of the centre of mass."""
    mass = psi * np.cos(PHI)
    x, y, z = (
        np.sum(mass * part)
        for part in (np.cos(PHI) * np.cos(LAMBDA), np.cos(PHI) * np.sin(LAMBDA), np.sin(PHI))
    )
    return np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])


def test_a_patch_crosses_the_pole_with_its_mass_and_on_any_ranks(triga, tmp_path):
    # A rigid rotation that carries the meridian 90 E northwards, a quarter turn in 400 steps.
    speed = np.pi / 2 * RADIUS / (400 * 600)
    path = write_netcdf(
        tmp_path / "wind.nc", axes() | winds(-speed * np.sin(PHI) * np.cos(LAMBDA), speed * np.sin(LAMBDA))
    )
    run = ("--wind", path, "--release", "45,90,2500", "--dt", 600, "--steps", 400)
    arrays, report = advect(triga, *run)
    assert centre_of(arrays["psi"]) == pytest.approx([45, -90], abs=3)
    assert abs(report["result"]["mass_change"]) < 1e-13
    assert 0 <= arrays["psi"].min() < 0.5 < arrays["psi"].max() < 1
    assert psi_after(triga, *run, "--tile-size", "16K", ranks=2).tobytes() == arrays["psi"].tobytes()


def test_winds_are_interpolated_across_files_uneven_times_and_a_missing_record(triga, tmp_path):
    # The equator turns at 0, 1 and 1 degrees an hour after 0, 10 and 40 hours: 35 degrees in all.
    turning = np.radians(1) / 3600 * RADIUS * np.cos(PHI)
    gap = ("float", "time lat lon", [turning, np.nan * turning, turning], "_FillValue=NaNf")
    calm = ("float", "time lat lon", np.zeros((3, *PHI.shape)))
    later = write_netcdf(
        tmp_path / "b.nc", axes() | hours([-14, 0, 16], "2000-01-02") | {"u": gap, "v": calm}
    )
    first = write_netcdf(tmp_path / "a.nc", axes() | hours([0]) | winds([0 * U], [0 * U], "time lat lon"))
    run = ("--wind", later, "--wind", first, "--release", "0,0,3000", "--dt", 3600, "--infinite-gauge")
    psi = psi_after(triga, *run, "--steps", 40)
    assert centre_of(psi) == pytest.approx([0, 35], abs=0.1)
    assert psi_after(triga, *run, "--steps", 40, "--tile-size", "16K", ranks=2).tobytes() == psi.tobytes()
    assert "the winds end after 40 of the 41 steps" in refusal(triga, *run, "--steps", 41)


def test_nothing_enters_a_masked_cell_and_a_region_is_open(triga, tmp_path):
    u = np.full((7, 9), 20.0)
    u[3, 5] = 1e20
    masked = ("float", "lat lon", u, "missing_value=1.e20")
    path = write_netcdf(
        tmp_path / "wind.nc", axes(LAT[20:27], np.arange(340, 385, 5) % 360) | winds(u, 0 * u) | {"u": masked}
    )
    arrays, report = advect(triga, "--wind", path, "--release", "25,350,900", "--dt", 7200, "--steps", 40)
    assert np.isnan(arrays["psi"][3, 5])
    assert arrays["psi"][3, 4] > 0
    assert report["result"]["mass_change"] < -0.3


def test_a_gap_in_one_component_masks_the_cell_for_both(triga, tmp_path):
    gappy = U.copy()
    gappy[24, 1] = 1e20
    path = write_netcdf(
        tmp_path / "wind.nc", axes() | winds() | {"u": ("double", "lat lon", gappy, "_FillValue=1.e20")}
    )
    start, end = (psi_after(triga, "--wind", path, *RELEASE, "--dt", 1800, "--steps", n) for n in (0, 20))
    assert np.argwhere(np.isnan(end)).tolist() == [[24, 1]]
    assert np.nansum(end * np.cos(PHI)) == pytest.approx(np.nansum(start * np.cos(PHI)), rel=1e-12)


def test_a_level_of_the_tracer_goes_with_winds_that_have_one(triga, tmp_path, plain, expected):
    start = psi_after(triga, "--wind", plain, *RELEASE, "--dt", 1, "--steps", 0)
    path = write_netcdf(tmp_path / "in.nc", axes() | {"psi": ("double", "level lat lon", [U, start])})
    np.testing.assert_array_equal(psi_after(triga, path, "--wind", plain, *RUN, "--level", 1), expected)
    assert "just one level" in refusal(triga, "--wind", plain, *RELEASE, *RUN, "--level", 1)


def date(dimension, values, *attributes):
    return ("double", dimension, values, 'units="hours since 2000-01-01"', *attributes)


def at_one_time(u, v, hour):
    """As in a forecast that was converted from GRIB."""
    return {name: (*wind, 'coordinates="start valid"') for name, wind in winds(u, v).items()} | {
        "start": date("", 0, 'standard_name="forecast_reference_time"'),
        "valid": date("", hour),
    }


TIMES = {
    "scalar": [at_one_time(V, U, 744), at_one_time(U, V, 24)],
    "lead times": [
        {"step": ("double", "step", [0, 30], 'units="days"'), "valid_time": date("step", [24, 744])}
        | winds([U, V], [V, U], "step lat lon")
    ],
    "months of 30 days": [
        {"time": ("double", "time", [0, 1], 'units="months since 2000-01-01"', 'calendar="360_day"')}
        | winds([U, V], [V, U], "time lat lon")
    ],
}


@pytest.mark.parametrize("form", TIMES)
def test_the_form_of_the_times_does_not_change_the_answer(triga, tmp_path, form):
    run = (*RELEASE, "--dt", 600, "--steps", 20, "--substep")
    usual = axes() | hours([24, 744]) | winds([U, V], [V, U], "time lat lon")
    files = []
    for index, variables in enumerate(TIMES[form]):
        files += ["--wind", write_netcdf(tmp_path / f"{index}.nc", axes() | variables)]
    np.testing.assert_array_equal(
        psi_after(triga, *files, *run),
        psi_after(triga, "--wind", write_netcdf(tmp_path / "usual.nc", usual), *run),
    )


def test_times_from_different_origins_line_up(triga, tmp_path):
    def run(units, hour, calendar):
        files = []
        for index, (since, time, wind) in enumerate([("2000-02-28", 0, (U, V)), (units, hour, (V, U))]):
            clock = {"time": (*hours([time], since)["time"], f'calendar="{calendar}"')}
            path = tmp_path / f"{index}.nc"
            files += ["--wind", write_netcdf(path, axes() | clock | winds(*zip(wind), "time lat lon"))]
        return (*files, *RELEASE, "--dt", 600, "--steps", 4, "--substep")

    # Each is 50 hours after the start of 28 February 2000.
    expected = psi_after(triga, *run("2000-02-28", 50, "standard"))
    for form in [
        ("2000-3-1 7:30:00 +5:30", 0, "standard"),
        ("2000-02-29T20:00-06:00", 0, "gregorian"),
        ("2000-03-01  01:00:00.0 UTC", 1, "standard"),
        ("20000301T020000Z", 0, "proleptic_gregorian"),
        ("2001-03-01", 2 - 366 * 24, "all_leap"),
        ("1900-02-28", 50 + 36525 * 24, "julian"),
        ("2000-03-02", 2, "noleap"),
    ]:
        np.testing.assert_array_equal(psi_after(triga, *run(*form)), expected, err_msg=form[0])
    for origin in ("1-mar-2000", "01-03-2000"):
        assert f"'{origin}' is not a date" in refusal(triga, *run(origin, 2, "standard"))


def test_a_plane_in_kilometres_moves_a_cell_a_step_at_courant_number_one(triga, tmp_path):
    psi, calm = np.arange(12.0).reshape(3, 4), np.zeros((3, 4))
    grid = {name: ("double", name, 2 * np.arange(size), 'units="km"') for name, size in (("y", 3), ("x", 4))}
    path = write_netcdf(
        tmp_path / "all.nc", grid | winds(calm, calm + 20, "y x") | {"salt": ("double", "y x", psi)}
    )
    arrays, _ = advect(triga, path, "--dt", 100, "--steps", 1, "--boundary", "periodic")
    np.testing.assert_allclose(arrays["salt"], np.roll(psi, 1, 0), atol=1e-12)


def test_the_published_winds_run_at_any_step(triga):
    files = [word for name in "uv" for word in ("--wind", published_path(f"advect/{name}wnd_mean.nc"))]
    run = (*files, "--release", "35,140,1500", "--steps", 24)
    for flags in (("--dt", 2832, "--steady"), ("--dt", 7200)):
        arrays, report = advect(triga, *run, *flags)
        assert abs(report["result"]["mass_change"]) < 1e-13
        assert report["result"]["min"] >= 0
        # The jet blows eastwards from Japan.
        assert 170 < arrays["longitude"][arrays["psi"].sum(axis=0).argmax()] < 250


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        (axes() | {"u": winds()["u"]}, "holds 'lat', 'lon', 'u'"),
        (axes() | winds(np.where(PHI * LAMBDA > 9.7, np.inf, U)), "variable 'u': [36, 71] is infinite"),
        (axes() | winds([U, U], [V, V], "level lat lon"), "give --level from 0 to 1"),
        (axes() | winds(units="Pa"), "'Pa', which is not a known unit of speed"),
        (axes(lat=LAT[[1, 0, *range(2, 37)]]) | winds(), "lat does not run one way"),
        (axes() | winds([U, U], [V, V], "time lat lon"), "records without times"),
        (
            axes()
            | winds()
            | {"x": ("float", "x", LON + 2.5, 'units="degrees_east"'), "v": ("float", "lat x", V)},
            "not on the grid",
        ),
    ],
)
def test_a_bad_wind_file_is_refused_with_its_name_and_the_cause(triga, tmp_path, variables, message):
    path = write_netcdf(tmp_path / "bad.nc", variables)
    stderr = refusal(triga, "--wind", path, *RELEASE, *RUN)
    assert str(path) in stderr
    assert message in stderr


@pytest.mark.parametrize("kind", ["classic", "64-bit offset", "cdf5", "netCDF-4"])
def test_a_file_that_lacks_its_last_byte_is_refused(triga, tmp_path, kind):
    path = write_netcdf(
        tmp_path / "cut.nc", axes() | hours([0, 99]) | winds([U, U], [V, V], "time lat lon"), kind
    )
    triga.run("advect", "--wind", path, *RELEASE, *RUN)
    path.write_bytes(path.read_bytes()[:-1])
    assert "cut off" in refusal(triga, "--wind", path, *RELEASE, *RUN)
