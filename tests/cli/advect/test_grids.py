"""`triga advect` turns and scales winds as a file's grid says, and finds the grid however it was written."""

import numpy as np
import pytest
from numpy import cos, sin, tan

from advect_driver import advect, dump, psi_after, read_netcdf, refusal, write_netcdf
from driver import published_path

pytestmark = pytest.mark.one_worker
R = 6_371_000
# All the maps are centred on 50 N, 10 E, and the grids lie about a place well away from there.
PHI0, HOME = np.radians(50), (60, 50)
ORIGIN = {"latitude_of_projection_origin": 50, "longitude_of_projection_origin": 10}
MERIDIAN = {"latitude_of_projection_origin": 50, "longitude_of_central_meridian": 10}
HEIGHT = 35_786_000
EARTH, GRID = ("eastward_wind", "northward_wind"), ("x_wind", "y_wind")
RUN = ("--dt", 300, "--steps", 40)
RELEASE = ("--release", "60,50,150")


# Each projection of the unit sphere, of the latitude and the longitude from the central meridian.
def azimuthal(scale):
    def forward(phi, lam):
        k = scale(sin(PHI0) * sin(phi) + cos(PHI0) * cos(phi) * cos(lam))
        return k * cos(phi) * sin(lam), k * (cos(PHI0) * sin(phi) - sin(PHI0) * cos(phi) * cos(lam))

    return forward


def conic(n, radius):
    return lambda phi, lam: (radius(phi) * sin(n * lam), radius(PHI0) - radius(phi) * cos(n * lam))


def stretch(phi):
    return tan(np.pi / 4 + phi / 2)


def polar(phi, lam):
    radius = (1 + sin(np.radians(70))) / stretch(phi)
    return radius * sin(lam), -radius * cos(lam)


def from_satellite(phi, lam):
    depth, east, north = 1 + HEIGHT / R - cos(phi) * cos(lam), cos(phi) * sin(lam), sin(phi)
    return HEIGHT / R * np.arctan(east / np.hypot(depth, north)), HEIGHT / R * np.arctan(north / depth)


def about_moved_pole(phi, lam):
    """The longitude and latitude in a system whose equator crosses the centre from west to east."""
    east, north = azimuthal(lambda _: 1)(phi, lam)
    return np.arctan2(east, sin(PHI0) * sin(phi) + cos(PHI0) * cos(phi) * cos(lam)), np.arcsin(north)


def oblique(phi, lam):
    """About the great circle that leaves the centre 30 degrees east of north, with north up there."""
    east, north = azimuthal(lambda _: 1)(phi, lam)
    s, c = sin(np.pi / 6), cos(np.pi / 6)
    along = np.arctan2(s * east + c * north, sin(PHI0) * sin(phi) + cos(PHI0) * cos(phi) * cos(lam))
    across = np.arctanh(c * east - s * north)
    return c * across + s * along, c * along - s * across


P1, P2 = np.radians([30, 60])
LAMBERT, ALBERS = np.log(cos(P1) / cos(P2)) / np.log(stretch(P2) / stretch(P1)), (sin(P1) + sin(P2)) / 2
MAPS = {
    "albers_conical_equal_area": (
        MERIDIAN | {"standard_parallel": "30.,60."},
        conic(ALBERS, lambda phi: np.sqrt(cos(P1) ** 2 + 2 * ALBERS * (sin(P1) - sin(phi))) / ALBERS),
    ),
    "azimuthal_equidistant": (ORIGIN, azimuthal(lambda c: np.arccos(c) / np.sqrt(1 - c * c))),
    "geostationary": (
        {"longitude_of_projection_origin": 10, "perspective_point_height": HEIGHT, "sweep_angle_axis": '"x"'},
        from_satellite,
    ),
    "lambert_azimuthal_equal_area": (ORIGIN, azimuthal(lambda c: np.sqrt(2 / (1 + c)))),
    "lambert_conformal_conic": (
        MERIDIAN | {"standard_parallel": "30.,60."},
        conic(LAMBERT, lambda phi: cos(P1) / LAMBERT * (stretch(P1) / stretch(phi)) ** LAMBERT),
    ),
    "lambert_cylindrical_equal_area": (
        {"longitude_of_central_meridian": 10, "standard_parallel": 30},
        lambda phi, lam: (lam * cos(P1), sin(phi) / cos(P1)),
    ),
    "mercator": (
        {"longitude_of_projection_origin": 10, "scale_factor_at_projection_origin": 0.9},
        lambda phi, lam: (0.9 * lam, 0.9 * np.log(stretch(phi))),
    ),
    "oblique_mercator": (ORIGIN | {"azimuth_of_central_line": 30}, oblique),
    "orthographic": (ORIGIN, azimuthal(lambda _: 1)),
    "polar_stereographic": ({"straight_vertical_longitude_from_pole": 10, "standard_parallel": 70}, polar),
    "rotated_latitude_longitude": (
        {"grid_north_pole_latitude": 40, "grid_north_pole_longitude": -170},
        about_moved_pole,
    ),
    "sinusoidal": ({"longitude_of_projection_origin": 10}, lambda phi, lam: (lam * cos(phi), phi)),
    "stereographic": (ORIGIN, azimuthal(lambda c: 2 / (1 + c))),
    "transverse_mercator": (
        MERIDIAN | {"scale_factor_at_central_meridian": 1},
        lambda phi, lam: (np.arctanh(cos(phi) * sin(lam)), np.arctan2(tan(phi), cos(lam)) - PHI0),
    ),
    "vertical_perspective": (
        ORIGIN | {"perspective_point_height": HEIGHT},
        azimuthal(lambda c: HEIGHT / R / (1 + HEIGHT / R - c)),
    ),
}


def on_map(name, lat, lon):
    return MAPS[name][1](np.radians(lat), np.radians(np.subtract(lon, 10)))


def mapping(name, **more):
    attributes = {"grid_mapping_name": f'"{name}"', "earth_radius": R} | MAPS[name][0] | more
    return {"crs": ("char", "", "", *(f"{key}={value}" for key, value in attributes.items()))}


def own_unit(name):
    """With its number in the unit sphere's radius."""
    angles = {"rotated_latitude_longitude": ("degrees", 180 / np.pi), "geostationary": ("rad", R / HEIGHT)}
    return angles.get(name, ("m", R))


def map_axes(name, unit=None, shift=0, way=1):
    """60 cells a side, which cover the release and its path."""
    lat, lon = np.meshgrid([57, 64.5], [44, 60])
    units, size = unit or own_unit(name)
    return {
        axis: (
            "double",
            axis,
            np.linspace(ends.min(), ends.max(), 60)[::way] * size + shift,
            f'units="{units}"',
        )
        for axis, ends in zip("xy", on_map(name, lat, lon), strict=True)
    }


def winds(names=EARTH, speeds=(20, 10), shape=(60, 60), about='grid_mapping="crs"'):
    return {
        letter: ("double", "y x", np.full(shape, speed), f'standard_name="{name}"', about)
        for letter, name, speed in zip("uv", names, speeds, strict=True)
    }


def centre_of(output, *names):
    mass = np.nan_to_num(read_netcdf(output, "psi")) * read_netcdf(output, "cell_area")
    return [np.average(np.nan_to_num(read_netcdf(output, name)), weights=mass) for name in names]


@pytest.mark.parametrize("name", MAPS)
def test_a_release_follows_a_rhumb_line_on_every_map(triga, tmp_path, name):
    axes, output = map_axes(name), tmp_path / "out.nc"
    path = write_netcdf(tmp_path / "wind.nc", axes | winds() | mapping(name))
    triga.run("advect", "--wind", path, *RELEASE, *RUN, "-o", output)
    start, end = np.radians(60), np.radians(60) + 10 * 12_000 / R
    expected = np.degrees([end, np.radians(50) + 2 * np.log(stretch(end) / stretch(start))])
    assert centre_of(output, "lat", "lon") == pytest.approx(expected, abs=0.012)
    found = on_map(name, read_netcdf(output, "lat"), read_netcdf(output, "lon"))
    for values, stored in zip(found, np.meshgrid(axes["x"][2], axes["y"][2]), strict=True):
        on_earth = ~np.isnan(values)
        assert on_earth.mean() > 0.8
        np.testing.assert_allclose(
            values[on_earth] * own_unit(name)[1], stored.ravel()[on_earth], atol=1e-6 * np.ptp(stored)
        )


NAME = "polar_stereographic"
WKT = (
    'PROJCS["polar",GEOGCS["sphere",DATUM["sphere",SPHEROID["sphere",6371000,0]],PRIMEM["Greenwich",0],'
    'UNIT["degree",0.0174532925199433]],PROJECTION["Polar_Stereographic"],PARAMETER["latitude_of_origin",70],'
    'PARAMETER["central_meridian",10],PARAMETER["false_easting",0],PARAMETER["false_northing",0],UNIT["foot",0.3048]]'
).replace('"', '\\"')
POLAR = map_axes(NAME) | winds() | mapping(NAME)


def polar_places():
    x, y = np.meshgrid(POLAR["x"][2], POLAR["y"][2])
    lat = 90 - 2 * np.degrees(np.arctan(np.hypot(x, y) / R / (1 + sin(np.radians(70)))))
    return {"lat": ("double", "y x", lat), "lon": ("double", "y x", 10 + np.degrees(np.arctan2(x, -y)))}


@pytest.fixture(scope="module")
def polar_file(tmp_path_factory):
    return write_netcdf(tmp_path_factory.mktemp("grids") / "polar.nc", POLAR)


@pytest.fixture(scope="module")
def polar_psi(triga, polar_file):
    return psi_after(triga, "--wind", polar_file, *RELEASE, *RUN)


SAME_MAP = {
    "kilometres and a false origin": POLAR
    | map_axes(NAME, ("km", R / 1000), 500)
    | mapping(NAME, false_easting=500, false_northing=500),
    "well-known text in feet": POLAR
    | map_axes(NAME, ("", R / 0.3048))
    | {"crs": ("int", "", 0, f'crs_wkt="{WKT}"')},
    "PROJ's notation": POLAR
    | {"crs": ("int", "", 0, 'proj4="+proj=stere +lat_0=90 +lat_ts=70 +lon_0=10 +R=6371000"')},
    "the long form": POLAR | winds(about='grid_mapping="world: lat lon crs: x y"'),
    "a mapping that nothing names": POLAR | winds(about='comment="none"'),
    "only the cells' places": map_axes(NAME) | winds(about='coordinates="lat lon"') | polar_places(),
}


@pytest.mark.parametrize("form", SAME_MAP)
def test_the_form_of_a_mapping_does_not_change_the_answer(triga, tmp_path, polar_psi, form):
    path = write_netcdf(tmp_path / "wind.nc", SAME_MAP[form])
    np.testing.assert_allclose(psi_after(triga, "--wind", path, *RELEASE, *RUN), polar_psi, atol=1e-5)


def test_descending_axes_and_two_ranks_do_not_change_the_answer(triga, tmp_path, polar_file, polar_psi):
    path = write_netcdf(tmp_path / "wind.nc", POLAR | map_axes(NAME, way=-1))
    np.testing.assert_allclose(
        psi_after(triga, "--wind", path, *RELEASE, *RUN)[::-1, ::-1], polar_psi, atol=1e-9
    )
    shared = psi_after(triga, "--wind", polar_file, *RELEASE, *RUN, "--tile-size", "16K", ranks=2)
    assert shared.tobytes() == polar_psi.tobytes()


def test_a_run_goes_on_from_its_output_on_a_map(triga, tmp_path, polar_file, polar_psi):
    half, output = ("--wind", polar_file, "--dt", 300, "--steps", 20), tmp_path / "half.nc"
    triga.run("advect", *half, *RELEASE, "-o", output)
    header = dump(output, "-h")
    for line in (
        'psi:grid_mapping = "crs"',
        "crs:standard_parallel = 70.",
        'psi:coordinates = "time lat lon"',
    ):
        assert line in header
    np.testing.assert_array_equal(psi_after(triga, output, *half), polar_psi)
    other = write_netcdf(
        tmp_path / "other.nc", POLAR | mapping(NAME, straight_vertical_longitude_from_pole=20)
    )
    assert "km from the eastward wind" in refusal(triga, output, "--wind", other, *RUN)


def test_winds_along_the_grid_are_scaled_but_not_turned(triga, tmp_path):
    path = write_netcdf(tmp_path / "wind.nc", POLAR | winds(GRID, (20, 0)))
    arrays, _ = advect(triga, "--wind", path, *RELEASE, *RUN)
    x, y = (R * value for value in on_map(NAME, *HOME))
    for _ in range(1000):
        # The map factor, as a function of the distance from the pole.
        k = (1 + sin(np.radians(70))) / 2
        x += 20 * 12 * k * (1 + (x * x + y * y) / (2 * k * R) ** 2)
    centre = [np.average(arrays[name], weights=arrays["psi"].sum(axis)) for axis, name in enumerate("xy")]
    assert centre == pytest.approx([x, y], abs=500)

    unnamed = write_netcdf(tmp_path / "unnamed.nc", POLAR | winds(("", ""), (20, 0)))
    message = refusal(triga, "--wind", unnamed, *RELEASE, *RUN)
    assert "--wind-axes earth" in message
    assert "--wind-axes grid" in message
    told = psi_after(triga, "--wind", unnamed, *RELEASE, *RUN, "--wind-axes", "grid")
    np.testing.assert_array_equal(told, arrays["psi"])


def test_the_corners_of_a_view_from_space_are_missing(triga, tmp_path):
    axes = {axis: ("double", axis, np.linspace(-7e6, 7e6, 60), 'units="m"') for axis in "xy"}
    path = write_netcdf(tmp_path / "wind.nc", axes | winds() | mapping("orthographic"))
    arrays, report = advect(triga, "--wind", path, "--release", "50,10,1500", *RUN)
    radius = np.hypot(*np.meshgrid(arrays["x"], arrays["y"]))
    assert np.isnan(arrays["psi"][radius > R]).all()
    assert np.isfinite(arrays["psi"][radius < 0.95 * R]).all()
    assert abs(report["result"]["mass_change"]) < 1e-13


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        (map_axes(NAME) | winds(), "names the grid_mapping 'crs', which is not in the file"),
        (POLAR | mapping(NAME, grid_mapping_name='"bonne"'), "'bonne', which is not one of CF's"),
        (
            POLAR | mapping(NAME, grid_mapping_name='"orthographic"'),
            "lacks the attribute latitude_of_projection_origin",
        ),
        (POLAR | mapping("lambert_conformal_conic", standard_parallel="-30.,30."), "is rejected by PROJ"),
        (POLAR | mapping(NAME, earth_radius=-1), "semi-axes of -1"),
        (POLAR | mapping("rotated_latitude_longitude"), "does not suit its grid mapping"),
        (winds(about='coordinates="lat lon"') | polar_places(), "is on a curvilinear grid"),
    ],
)
def test_a_grid_that_cannot_be_placed_is_refused(triga, tmp_path, variables, message):
    assert message in refusal(triga, "--wind", write_netcdf(tmp_path / "bad.nc", variables), *RELEASE, *RUN)


def lat_lon(lat, lon, speeds=(20, 0)):
    return {
        "y": ("double", "y", lat, 'units="degrees_north"'),
        "x": ("double", "x", lon, 'units="degrees_east"'),
    } | winds(speeds=speeds, shape=(len(lat), len(lon)))


@pytest.mark.parametrize(
    ("figure", "equator", "area"),
    [
        (["earth_radius=3389500."], 3_389_500, 4 * np.pi * 3_389_500**2),
        (["semi_major_axis=6378137.", "inverse_flattening=298.257223563"], 6_378_137, 5.10065621724e14),
        (['crs_wkt="EPSG:4326"'], 6_378_137, 5.10065621724e14),
    ],
)
def test_the_figure_of_the_planet_sets_the_distances(triga, tmp_path, figure, equator, area):
    crs = {"crs": ("int", "", 0, 'grid_mapping_name="latitude_longitude"', *figure)}
    path = write_netcdf(tmp_path / "wind.nc", lat_lon([-60, *range(-2, 3), 60], np.arange(0, 360)) | crs)
    output = tmp_path / "out.nc"
    run = ("--wind", path, "--release", "0,100,50", "--dt", 600, "--steps", 20, "--iterations", 1)
    triga.run("advect", *run, "-o", output)
    mass = read_netcdf(output, "psi").reshape(7, 360).sum(0)
    assert np.average(np.arange(360), weights=mass) - 100 == pytest.approx(
        np.degrees(240_000 / equator), rel=1e-4
    )
    assert read_netcdf(output, "cell_area").sum() == pytest.approx(area, rel=1e-10)


LAT = np.arange(-10.0, 11, 2)
PLUME = ("--dt", 3600, "--steps", 24)


@pytest.mark.parametrize(
    ("stored", "joined"),
    [
        (np.r_[0:26:2, 340:360:2], np.r_[-20:26:2]),
        (np.r_[0:102:2, 260:360:2], np.r_[-100:102:2]),
        (np.r_[-180:-150:2, 160:182:2], np.r_[160:210:2]),
        (np.r_[0, 320:360:2], np.r_[-40:2:2]),
        (np.r_[358:338:-2, 24:-2:-2], np.r_[24:-22:-2]),
    ],
)
def test_a_region_that_was_cut_at_the_seam_is_joined_and_open(triga, tmp_path, stored, joined):
    def run(lon):
        speeds = (20 + 4 * cos(np.radians(5 * lon)), 1)
        path = write_netcdf(tmp_path / "wind.nc", lat_lon(LAT, lon, speeds))
        releases = ("--release", f"0,{joined.max() - 2},500", "--release", f"0,{np.median(joined) - 8},500")
        return advect(triga, "--wind", path, *releases, *PLUME)

    (arrays, report), (expected, _) = run(stored), run(joined)
    np.testing.assert_array_equal(arrays["x"], joined)
    np.testing.assert_allclose(arrays["psi_1"], expected["psi_1"], atol=1e-12)
    assert report["result"]["mass_change"] < -0.99
    # An archive follows the file's columns, unless it has coordinates as the output does.
    start = ("--wind", tmp_path / "cut.nc", "--dt", 1, "--steps", 0)
    write_netcdf(start[1], lat_lon(LAT, stored))
    columns = stored[: len(joined)]
    np.savez(tmp_path / "plain.npz", psi=np.tile(columns % 360, (len(LAT), 1)))
    np.savez(tmp_path / "placed.npz", psi=np.tile(joined % 360, (len(LAT), 1)), x=joined)
    for archive in ("plain.npz", "placed.npz"):
        np.testing.assert_array_equal(psi_after(triga, tmp_path / archive, *start)[0], joined % 360)


@pytest.mark.parametrize("name", ['"regular_ll"', '"lambert_conformal_conic"', '""'])
def test_latitude_and_longitude_need_no_mapping_that_can_be_read(triga, tmp_path, name):
    plain, run = lat_lon(LAT, np.arange(0, 41, 2)), ("--release", "0,10,600", *PLUME)
    mapped = write_netcdf(tmp_path / "a.nc", plain | {"crs": ("int", "", 0, f"grid_mapping_name={name}")})
    np.testing.assert_array_equal(
        psi_after(triga, "--wind", mapped, *run),
        psi_after(triga, "--wind", write_netcdf(tmp_path / "b.nc", plain), *run),
    )


def test_a_rotated_grid_is_known_by_the_places_of_its_cells(triga, tmp_path):
    name = "rotated_latitude_longitude"
    path = write_netcdf(tmp_path / "a.nc", map_axes(name) | winds() | mapping(name))
    arrays, _ = advect(triga, "--wind", path, *RELEASE, *RUN)
    places = {key: ("double", "y x", arrays[key]) for key in ("lat", "lon")}
    path = write_netcdf(tmp_path / "b.nc", map_axes(name) | winds(about='coordinates="lat lon"') | places)
    np.testing.assert_allclose(psi_after(triga, "--wind", path, *RELEASE, *RUN), arrays["psi"], atol=1e-5)


def test_a_map_of_the_whole_earth_is_periodic(triga, tmp_path):
    axes = {"x": np.radians(np.arange(-179.0, 180, 2)), "y": np.radians(LAT)}
    stored = {axis: ("double", axis, 0.9 * R * values, 'units="m"') for axis, values in axes.items()}
    path = write_netcdf(
        tmp_path / "a.nc", stored | winds(speeds=(20, 0), shape=(11, 180)) | mapping("mercator")
    )
    arrays, report = advect(triga, "--wind", path, "--release", "0,-178,600", *PLUME)
    assert abs(report["result"]["mass_change"]) < 1e-13
    assert np.average(arrays["lon"][5], weights=arrays["psi"][5]) == pytest.approx(-178 + 15.54, abs=0.2)


def test_two_regions_in_one_file_are_refused(triga, tmp_path):
    path = write_netcdf(tmp_path / "wind.nc", lat_lon(LAT, np.r_[0:20, 60:80]))
    assert "jumps from 19 to 60" in refusal(triga, "--wind", path, "--release", "0,10,500", *PLUME)


@pytest.mark.parametrize("dimensions", ["y x", "row column", "column row"])
def test_latitudes_and_longitudes_may_be_given_for_every_cell(triga, tmp_path, dimensions):
    lon = np.arange(0.0, 41, 2)
    lats, lons = np.meshgrid(LAT, lon, indexing="ij")
    run = ("--release", "0,10,600", *PLUME)
    expected = psi_after(
        triga, "--wind", write_netcdf(tmp_path / "a.nc", lat_lon(LAT, lon, (20 + lats, 2))), *run
    )
    maps = {"nav_lat": lats, "nav_lon": lons, "u": 20 + lats, "v": 0 * lats + 2}
    stored = {
        name: ("float", dimensions, a.T if dimensions == "column row" else a) for name, a in maps.items()
    }
    np.testing.assert_array_equal(
        psi_after(triga, "--wind", write_netcdf(tmp_path / "b.nc", stored), *run), expected
    )


def test_the_mapping_of_a_weather_model_gives_the_places_that_the_model_wrote(triga, tmp_path):
    path, output = published_path("advect/arome_subset.nc"), tmp_path / "out.nc"
    triga.run("advect", "--wind", path, "--release", "62,4,30", "--dt", 60, "--steps", 5, "-o", output)
    for ours, theirs in (("lat", "latitude"), ("lon", "longitude")):
        np.testing.assert_allclose(read_netcdf(output, ours), read_netcdf(path, theirs), atol=1e-5)
