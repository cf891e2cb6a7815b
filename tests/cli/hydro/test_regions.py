"""A region of a `triga hydro` problem has its own volume, whatever the zones."""

import numpy as np
import pytest

from hydro_driver import COLD, box, hydro, problem, saved, sphere, totals

pytestmark = pytest.mark.one_worker


def start(triga, tmp_path, zones, *regions, **keys):
    return hydro(triga, saved(tmp_path, problem(zones, 1, COLD, *regions, **keys)), "--max-cycles", 0)[0]


def ball(radius):
    return 4 / 3 * np.pi * radius**3


@pytest.mark.parametrize(
    ("zones", "region", "volume"),
    [
        ((10, 7, 13), sphere((0.41, 0.5, 0.63), 0.29), ball(0.29)),
        (10, sphere((0.5, 0.5, 0.5), 0.07), ball(0.07)),
        (9, sphere((0.5, 0.5, 0.5), 1e-4), ball(1e-4)),
        (6, sphere((0, 0, 1), 0.4), ball(0.4) / 8),
        (6, sphere((0.5, 0.5, -0.1), 0.4), np.pi * 0.3**2 * (0.4 - 0.3 / 3)),
        ((9, 11, 1), sphere((0.4, 0.45, 0), 0.23), np.pi * 0.23**2),
        ((1, 7, 1), sphere((0, 0.3, 0), 0.02), 0.04),
        (5, box((0.13, -1, 0.5), (0.77, 0.31, 0.51)), 0.64 * 0.31 * 0.01),
        (5, box((0.49,) * 3, (0.51,) * 3), 0.02**3),
    ],
)
def test_a_region_holds_the_mass_and_energy_of_its_volume(triga, tmp_path, zones, region, volume):
    mass, energy = totals(start(triga, tmp_path, zones, region | {"density": 4, "pressure": 2}))
    assert mass == pytest.approx(1 + 3 * volume, rel=1e-12)
    assert energy == pytest.approx(2 / 0.4 * volume, rel=1e-10, abs=0)
    assert totals(start(triga, tmp_path, zones, region | {"energy": 3}))[1] == pytest.approx(3, rel=1e-10)


def test_each_zone_has_its_share_of_a_sphere(triga, tmp_path):
    gas = start(triga, tmp_path, (3, 4, 5), sphere((0.3, 0.55, 0.4), 0.45, density=2))
    x, y, z = np.ix_(*[(np.arange(180) + 0.5) / 180] * 3)
    inside = (x - 0.3) ** 2 + (y - 0.55) ** 2 + (z - 0.4) ** 2 < 0.45**2
    shares = inside.reshape(3, 60, 4, 45, 5, 36).mean(axis=(1, 3, 5))
    np.testing.assert_allclose(gas["density"], 1 + shares.ravel(), atol=2e-3)


@pytest.mark.parametrize(
    ("first", "second", "first_left", "tolerance"),
    [
        (box((0, 0, 0), (0.43, 1, 1)), box((0.43, 0, 0), (1, 1, 1)), 0.43, 1e-12),
        (box((0.1,) * 3, (0.55,) * 3), box((0.45,) * 3, (0.9,) * 3), 0.45**3 - 0.1**3, 1e-12),
        (sphere((0.5,) * 3, 0.31), sphere((0.5,) * 3, 0.3), ball(0.31) - ball(0.3), 1e-11),
        (sphere((0.5,) * 3, 0.3), box((0.5, 0, 0), (1, 1, 1)), ball(0.3) / 2, 1e-11),
        (sphere((0.4, 0.5, 0.5), 0.2), sphere((0.6, 0.5, 0.5), 0.2), ball(0.2) * 11 / 16, 2e-3),
    ],
    ids=["abutting", "overlapping", "shell", "half", "lens"],
)
def test_a_region_covers_only_its_own_part_of_an_earlier_one(
    triga, tmp_path, first, second, first_left, tolerance
):
    gas = start(triga, tmp_path, 5, first | {"pressure": 0.4}, second | {"pressure": 0})
    assert totals(gas)[1] == pytest.approx(first_left, rel=tolerance)


def test_a_region_has_its_own_momentum(triga, tmp_path):
    gas = start(triga, tmp_path, 6, sphere((0.5, 0.45, 0.5), 0.1, density=5, velocity=(2, 0, 0)), ends="free")
    momentum = (gas["density"] * gas["volume"]) @ gas["velocity"]
    np.testing.assert_allclose(momentum, (10 * ball(0.1), 0, 0), atol=1e-14)


@pytest.mark.parametrize("width", [0, 0.04, 0.1])
def test_boxes_around_the_centres_of_adjacent_zones_are_their_values(triga, tmp_path, width):
    table = [box((x - width / 2, 0, 0), (x + width / 2, 1, 1), density=10 * x) for x in (0.35, 0.45, 0.55)]
    gas = start(triga, tmp_path, (10, 1, 1), *table)
    np.testing.assert_allclose(gas["density"], [1, 1, 1, 3.5, 4.5, 5.5, 1, 1, 1, 1])


@pytest.mark.parametrize(
    "corners",
    [
        [((0.43, 0.43, 0), (0.47, 0.47, 1)), ((0.53, 0.43, 0), (0.57, 0.47, 1))],
        [((0, 0.24, 0), (1, 0.27, 1)), ((0, 0.31, 0), (1, 0.36, 1))],
        [
            ((0.34, 0.4, 0), (0.36, 0.8, 1)),
            ((0.4, 0.44, 0), (0.5, 0.46, 1)),
            ((0.54, 0.4, 0), (0.56, 0.8, 1)),
        ],
    ],
    ids=["two charges", "two plates", "two plates and a web"],
)
def test_thin_boxes_in_adjacent_zones_need_not_be_a_table(triga, tmp_path, corners):
    gas = start(triga, tmp_path, (10, 10, 1), *(box(lower, upper, pressure=0.4) for lower, upper in corners))
    assert totals(gas)[1] == pytest.approx(np.diff(corners, axis=1).prod(axis=2).sum(), rel=1e-12)


def test_a_sphere_of_no_radius_needs_an_energy(triga, tmp_path):
    path = saved(tmp_path, problem(4, 1, COLD, sphere((0.5,) * 3, 0, pressure=1)))
    assert "radius is 0, so the sphere holds no gas" in triga.run("hydro", path, status=2).stderr
