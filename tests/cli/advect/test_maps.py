"""`triga advect` works out what a tracer is, when it is, and where the land is, from the files alone."""

import numpy as np
import pytest

from advect_driver import advect, dump, psi_after, read_netcdf, refusal, write_netcdf

pytestmark = pytest.mark.one_worker
LAT, LON = np.arange(-10.0, 11, 2), np.arange(0.0, 41, 2)
AXES = {
    "lat": ("double", "lat", LAT, 'units="degrees_north"'),
    "lon": ("double", "lon", LON, 'units="degrees_east"'),
}
ONE = np.ones((len(LAT), len(LON)))
CONVERGING = 20 * np.cos(np.pi * LON / 40) * ONE
RUN = ("--dt", 3600, "--steps", 12)
RELEASE = ("--release", "0,10,600")


def winds(u=20 * ONE, dimensions="lat lon", *attributes, v=None):
    return {
        "u": ("double", dimensions, u, *attributes),
        "v": ("double", dimensions, 0 * np.array(u) if v is None else v, *attributes),
    }


def timed(hours, speeds, since="2020-01-01"):
    clock = {"time": ("double", "time", hours, f'units="hours since {since}"')}
    return AXES | clock | winds([speed * ONE for speed in speeds], "time lat lon")


@pytest.fixture(scope="module")
def westerly(tmp_path_factory):
    return write_netcdf(tmp_path_factory.mktemp("maps") / "westerly.nc", AXES | winds())


@pytest.fixture(scope="module")
def plume(triga, westerly):
    return psi_after(triga, "--wind", westerly, *RELEASE, *RUN)


MIXING_RATIOS = [
    *("mol mol-1", "kg kg**-1", "g/kg", "ppmv", "PPB", "1", "1e-3", "%", "m3 m-3", "psu", "PSU"),
    *("K", "degC", "degree_kelvin", "degrees C", "Celsius", "umol/kg", "Bq kg-1", "ug N kg-1", "days", "PVU"),
    *("mol mol-1 dry", "ug/kg-dryair", "kg(CO2)/kg(air)", "ppm CO2", "parts per billion", "kgkg-1", "o/oo"),
    "kg kg-1:specific_cloud_liquid_water_content",
    *(":sea_water_salinity", "kg m-3:sea_water_potential_density"),
]
DENSITIES = [
    *(
        "",
        "kg m-2",
        "g/m^2",
        "m-2",
        "DU",
        "molecules/cm2",
        "Bq m-2",
        "particles/km2",
        "kgm-2",
        "Dobson units",
    ),
    *("ug m-3", "mg C m-3", "mol/L", "m:sea_ice_thickness", "1:sea_ice_area_fraction"),
    "K m:integral_wrt_depth_of_sea_water_temperature",
]


def tracer(description, values=ONE, dimensions="lat lon"):
    """From `units:standard_name`."""
    units, _, name = description.partition(":")
    return ("double", dimensions, values, f'units="{units}"', f'standard_name="{name}"')


def test_a_mixing_ratio_stays_uniform_where_a_density_piles_up(triga, tmp_path):
    kinds = MIXING_RATIOS + DENSITIES
    tracers = {f"c{index}": tracer(kind) for index, kind in enumerate(kinds)}
    path = write_netcdf(tmp_path / "in.nc", AXES | winds(CONVERGING) | tracers)
    arrays, _ = advect(triga, path, *RUN)
    for name, kind in zip(tracers, kinds, strict=True):
        if kind in MIXING_RATIOS:
            np.testing.assert_allclose(arrays[name], 1, rtol=1e-12, err_msg=kind)
        else:
            # Where the wind is 0, its convergence is constant.
            rate = 20 * np.pi / (6_371_000 * np.radians(40))
            assert arrays[name][5, 10] == pytest.approx(np.exp(rate * 12 * 3600), rel=0.02), kind


@pytest.mark.parametrize("units", ["m", "Pa", "widgets", "s-1", "ppm m"])
def test_units_that_do_not_say_what_a_tracer_is_need_a_flag(triga, tmp_path, units):
    path = write_netcdf(tmp_path / "in.nc", AXES | winds(CONVERGING) | {"psi": tracer(units)})
    message = refusal(triga, path, *RUN)
    assert "--form density" in message
    assert "--form mixing-ratio" in message
    assert np.ptp(psi_after(triga, path, *RUN, "--form", "mixing-ratio")) < 1e-12


@pytest.mark.parametrize(
    ("flags", "units"), [((), "m-2"), (("--form", "mixing-ratio"), "1"), (("--inflow", 0.25), "m-2")]
)
def test_the_output_goes_on_with_its_form_and_its_inflow(triga, tmp_path, flags, units):
    wind, output = (
        ("--wind", write_netcdf(tmp_path / "wind.nc", AXES | winds(CONVERGING))),
        tmp_path / "out.nc",
    )
    first = (*wind, "--release", "0,2,600", *flags, "--dt", 1800)
    triga.run("advect", *first, "--steps", 2, "-o", output)
    assert f'psi:units = "{units}"' in dump(output, "-h")
    np.testing.assert_allclose(
        psi_after(triga, output, *wind, "--dt", 1800, "--steps", 10),
        psi_after(triga, *first, "--steps", 12),
        atol=1e-12,
    )


def test_a_map_goes_on_with_its_background_when_its_plume_is_on_an_edge(triga, tmp_path):
    wind = ("--wind", write_netcdf(tmp_path / "wind.nc", timed([0, 12, 24], [40, 0, -40])), "--dt", 1800)
    bump = 400 + 10 * np.exp(-np.add.outer(LAT**2, (LON - 32) ** 2) / 4)
    start, half = write_netcdf(tmp_path / "in.nc", AXES | {"psi": tracer("ppm", bump)}), tmp_path / "half.nc"
    triga.run("advect", start, *wind, "--steps", 24, "-o", half)
    assert read_netcdf(half, "psi").reshape(ONE.shape)[5, -1] > 402
    np.testing.assert_allclose(
        psi_after(triga, half, *wind, "--steps", 24), psi_after(triga, start, *wind, "--steps", 48), atol=1e-5
    )


def test_a_release_that_the_first_version_wrote_is_still_an_amount(triga, tmp_path):
    wind = ("--wind", write_netcdf(tmp_path / "wind.nc", AXES | winds(CONVERGING)), *RUN)
    old = write_netcdf(tmp_path / "old.nc", AXES | {"psi": (*tracer("1"), 'long_name="released tracer"')})
    plain = write_netcdf(tmp_path / "plain.nc", AXES | {"psi": tracer("kg m-2")})
    np.testing.assert_array_equal(psi_after(triga, old, *wind), psi_after(triga, plain, *wind, "--inflow", 0))


def test_only_tracers_are_taken_for_tracers(triga, tmp_path):
    others = {"w": tracer("Pa s-1"), "gust": tracer("m/s"), "lsm": tracer("1"), "area": tracer("m2")}
    others["orog"] = tracer("m:surface_altitude")
    q = (*tracer("kg kg-1"), 'cell_measures="area: area"')
    _, report = advect(triga, write_netcdf(tmp_path / "in.nc", AXES | winds() | others | {"q": q}), *RUN)
    assert [each["name"] for each in report["result"]["tracers"]] == ["q"]


SPEEDS = {
    1: [
        "meter second-1",
        "ms-1",
        "M/S",
        "m s^{-1}",
        "meters_per_second",
        "m.s-1",
        "m·s-1",
        "metres/sec",
        "m s⁻¹",
    ],
    0.01: ["cms-1", "CM/S", "0.01 m/s"],
    1852 / 3600: ["knots", "KT", "kn", "nautical_mile/hour"],
    1 / 3.6: ["km/h", "kmhr-1"],
    0.44704: ["mile/hour"],
}


def test_every_spelling_of_a_speed_means_that_speed(triga, tmp_path):
    spellings = [(size, units) for size, group in SPEEDS.items() for units in group]
    files = []
    for hour, (size, units) in enumerate(spellings):
        attribute = f'{("units", "Units", "Unit")[hour % 3]}="{units}"'
        variables = timed([hour * 12 / (len(spellings) - 1)], [0]) | winds(
            [20 / size * ONE], "time lat lon", attribute
        )
        files.append(write_netcdf(tmp_path / f"{hour}.nc", variables))
    # Short steps, so that every record counts.
    run = (*RELEASE, "--dt", 1200, "--steps", 36)
    expected = psi_after(triga, "--wind", files[0], *run)
    np.testing.assert_allclose(psi_after(triga, "--wind", *files, *run), expected, atol=1e-12)


def test_land_is_a_wall_and_missing_in_the_output(triga, tmp_path):
    land = np.zeros(ONE.shape, bool)
    land[:5, 7:12] = True
    current = winds(np.where(land, np.nan, 20), v=np.where(land, np.nan, 3))
    path, output = write_netcdf(tmp_path / "wind.nc", AXES | current), tmp_path / "out.nc"
    run = ("--wind", path, "--dt", 1800, "--boundary", "wall")
    whole, report = advect(triga, *run, *RELEASE, "--steps", 24)
    np.testing.assert_array_equal(np.isnan(whole["psi"]), land)
    assert abs(report["result"]["mass_change"]) < 1e-13
    triga.run("advect", *run, *RELEASE, "--steps", 12, "-o", output, "--plot", tmp_path / "out.png")
    assert "psi:_FillValue = NaN" in dump(output, "-h")
    np.testing.assert_array_equal(np.isnan(read_netcdf(output, "psi")), land.ravel())
    np.testing.assert_allclose(psi_after(triga, output, *run, "--steps", 12), whole["psi"], atol=1e-12)
    assert "covers no cell that has a wind" in refusal(triga, *run, "--release", "-8,18,100", "--steps", 1)


@pytest.mark.parametrize("ashore", [np.nan, 0])
def test_a_uniform_salinity_stays_so_along_a_coast_and_about_a_hole(triga, tmp_path, ashore):
    land = np.add.outer(LAT, LON) > 38
    salt = np.where(land, np.nan, 35)
    salt[4, 4] = np.nan
    current = winds(np.where(land, ashore, CONVERGING + 5), v=np.where(land, ashore, 4))
    psi = psi_after(
        triga, write_netcdf(tmp_path / "in.nc", AXES | current | {"psi": tracer("psu", salt)}), *RUN
    )
    np.testing.assert_allclose(psi, np.where(land, np.nan, 35), rtol=1e-12)


def test_a_density_marks_a_calm_coast_unless_it_is_missing_at_sea_too(triga, tmp_path):
    land = np.add.outer(LAT, LON) > 38
    oil = np.where(land, np.nan, 1)
    variables = AXES | winds(np.where(land, 0, 20))
    path = write_netcdf(tmp_path / "coast.nc", variables | {"psi": tracer("mg m-3", oil)})
    np.testing.assert_array_equal(np.isnan(psi_after(triga, path, *RUN)), land)
    oil[:, :5] = np.nan
    path = write_netcdf(tmp_path / "slick.nc", variables | {"psi": tracer("mg m-3", oil)})
    assert np.isfinite(psi_after(triga, path, *RUN)).all()


def test_latitude_and_longitude_may_stand_beside_the_numbers_of_the_cells(triga, tmp_path, plume):
    variables = {
        "y": ("int", "y", range(len(LAT))),
        "x": ("int", "x", range(len(LON))),
        "lat": ("double", "y", LAT, 'units="degrees_north"'),
        "lon": ("double", "x", LON, 'units="degrees_east"'),
    }
    path = write_netcdf(tmp_path / "wind.nc", variables | winds(dimensions="y x"))
    np.testing.assert_array_equal(psi_after(triga, "--wind", path, *RELEASE, *RUN), plume)


def test_a_fill_value_that_is_not_declared_is_no_wind(triga, tmp_path):
    path = write_netcdf(tmp_path / "wind.nc", AXES | winds(np.where(LON > 30, -9999, 20) * ONE))
    assert "has the value -9999" in refusal(triga, "--wind", path, *RELEASE, *RUN)


def test_further_dimensions_are_picked_with_select(triga, tmp_path, plume):
    u = np.zeros((2, 3, *ONE.shape))
    u[1, 2] = 20
    run = (
        "--wind",
        write_netcdf(tmp_path / "wind.nc", AXES | winds(u, "month level lat lon")),
        *RELEASE,
        *RUN,
    )
    assert "--select month=0" in refusal(triga, *run, "--level", 2)
    for flags in ("--level 2 --select month=1", "--select month=1 --select level=2"):
        np.testing.assert_array_equal(psi_after(triga, *run, *flags.split()), plume)
    for flags, message in {
        "--select month=2": "an index from 0 to 1",
        "--select month=1 --select day=0": "has no dimension 'day'",
        "--select month=1 --select lat=0": "is a map along 'lat'",
        "--select month": "is not DIMENSION=INDEX",
    }.items():
        assert message in refusal(triga, *run, "--level", 2, *flags.split())


def test_a_level_must_be_the_same_in_every_file(triga, tmp_path):
    def on(name, levels, units, variables):
        level = {"level": ("double", "level", levels, f'units="{units}"')}
        return write_netcdf(tmp_path / name, AXES | level | variables)

    run = ("--wind", on("wind.nc", [850, 500], "hPa", winds([ONE, ONE], "level lat lon")), "--level", 0, *RUN)
    psi = {"psi": tracer("ppm", [ONE, 2 * ONE], "level lat lon")}
    assert psi_after(triga, on("same.nc", [85000, 50000], "Pa", psi), *run) == pytest.approx(ONE)
    assert "has that --level at 500" in refusal(triga, on("reversed.nc", [500, 850], "hPa", psi), *run)


def test_the_versions_of_a_reanalysis_are_merged(triga, tmp_path, plume):
    speeds = np.multiply.outer([[20, np.nan], [20, np.nan], [np.nan, 20]], ONE)
    path = write_netcdf(
        tmp_path / "wind.nc", timed([0, 6, 12], [0] * 3) | winds(speeds, "time expver lat lon")
    )
    np.testing.assert_allclose(psi_after(triga, "--wind", path, *RELEASE, *RUN), plume, atol=1e-14)


TURNING = timed([0, 6, 12, 18, 24], [20, 20, 0, -20, -20])


@pytest.mark.parametrize(("stop", "flags"), [(12, ()), (15, ()), (15, ("--steady",))])
def test_a_run_goes_on_from_the_date_of_its_tracer(triga, tmp_path, stop, flags):
    run, output = (
        ("--wind", write_netcdf(tmp_path / "wind.nc", TURNING), "--dt", 3600, *flags),
        tmp_path / "a.nc",
    )
    triga.run("advect", *run, *RELEASE, "--steps", stop, "-o", output)
    triga.run("advect", output, *run, "--steps", 24 - stop, "-o", tmp_path / "b.nc")
    unbroken = psi_after(triga, *run, *RELEASE, "--steps", 24)
    np.testing.assert_allclose(read_netcdf(tmp_path / "b.nc", "psi"), unbroken.ravel(), atol=1e-12)
    assert read_netcdf(tmp_path / "b.nc", "time") == [24]


def test_the_records_of_tracer_and_wind_go_together(triga, tmp_path):
    smoke = tracer("kg m-2", [(record + 1) * ONE for record in range(5)], "time lat lon")
    path, output = write_netcdf(tmp_path / "in.nc", TURNING | {"smoke": smoke}), tmp_path / "out.nc"
    for flags, value, hour in [
        ("--record 3", 4, 18),
        ("--tracer-record 2", 3, 12),
        ("--record 1 --tracer-record 3", 4, 6),
    ]:
        triga.run("advect", path, "--dt", 60, "--steps", 0, *flags.split(), "-o", output)
        assert (read_netcdf(output, "smoke")[0], read_netcdf(output, "time")[0]) == (value, hour)


def test_a_tracer_of_another_date_than_the_winds_needs_a_flag(triga, tmp_path):
    dated = {
        "time": ("double", "time", [1.5], 'units="days since 1999-12-30"'),
        "psi": tracer("", [ONE], "time lat lon"),
    }
    run = (
        write_netcdf(tmp_path / "in.nc", AXES | dated),
        "--wind",
        write_netcdf(tmp_path / "wind.nc", TURNING),
        *RUN,
    )
    assert "is of 1999-12-31 12:00:00, and the winds run from 2020-01-01 00:00:00" in refusal(triga, *run)
    triga.run("advect", *run, "--record", 0)


def test_a_gap_in_the_winds_is_refused_if_the_run_reaches_it(triga, tmp_path, plume):
    files = [
        write_netcdf(tmp_path / f"{day}.nc", timed([0, 6, 12, 18], [20] * 4, f"2020-01-0{day}"))
        for day in (1, 3)
    ]
    run = ("--wind", *files, *RELEASE, "--dt", 3600)
    np.testing.assert_allclose(psi_after(triga, *run, "--steps", 12), plume, atol=1e-14)
    message = refusal(triga, *run, "--steps", 19)
    assert "gap of 30 hours in the winds, from 2020-01-01 18:00:00 to 2020-01-03 00:00:00" in message
    assert "--max-gap 108000" in message
    triga.run("advect", *run, "--steps", 19, "--max-gap", 108000)


@pytest.mark.parametrize(
    ("hours", "blank", "status"),
    [
        ([0, 1, 2, 3, 6, 9, 15, 21], [], 0),
        ([0, 3, 6, 12, 15], [], 0),
        ([0, 2, 4, 6, 8, 10, 12], [2, 3, 4], 2),
    ],
)
def test_growing_intervals_and_one_lost_record_are_no_gap(triga, tmp_path, hours, blank, status):
    speeds = [np.nan if record in blank else 20 for record in range(len(hours))]
    run = triga.run(
        "advect",
        "--wind",
        write_netcdf(tmp_path / "wind.nc", timed(hours, speeds)),
        *RELEASE,
        *RUN,
        status=status,
    )
    assert ("--max-gap" in run.stderr) == bool(blank)


def test_a_file_after_the_winds_that_holds_none_is_the_input(triga, tmp_path, westerly, plume):
    u, v = (write_netcdf(tmp_path / f"{name}.nc", AXES | {name: winds()[name]}) for name in "uv")
    np.testing.assert_array_equal(psi_after(triga, "--wind", u, v, *RELEASE, *RUN), plume)
    for start in (tmp_path / "start.nc", tmp_path / "start.npz"):
        triga.run("advect", "--wind", westerly, *RELEASE, "--dt", 1, "--steps", 0, "-o", start)
        for words in (
            ("--wind", u, v, start),
            (start, "--wind", u, v),
            ("--wind", westerly, start, "--tracer", "psi"),
        ):
            np.testing.assert_array_equal(psi_after(triga, *words, *RUN, "--inflow", 0), plume)
    assert "holds no wind" in refusal(triga, "--wind", u, v, start, *RELEASE, *RUN)
    assert "before --wind" in refusal(triga, "--wind", u, v, *RUN)
