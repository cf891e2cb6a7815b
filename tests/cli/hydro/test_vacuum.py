"""`triga hydro` on gas that expands into near vacuum."""

import numpy as np
import pytest
from scipy.optimize import brentq

from hydro_driver import box, hydro, problem, saved, sphere, totals

pytestmark = pytest.mark.one_worker


def exact_speeds(gamma, thin):
    """Of the contact and the shock, where gas whose density and speed of sound are 1 meets cold gas."""

    def mismatch(speed):
        fan = (1 - (gamma - 1) / 2 * speed) ** (2 * gamma / (gamma - 1)) / gamma
        return fan - thin * (gamma + 1) / 2 * speed**2

    contact = brentq(mismatch, 0, 2 / (gamma - 1) - 1e-9)
    return contact, (gamma + 1) / 2 * contact


@pytest.mark.parametrize(
    ("gamma", "thin", "zones", "dense", "edges"),
    [
        (1.4, 1e-5, (300, 1, 1), box((0, 0, 0), (1.234, 6, 6)), (None, 1.234)),
        (5 / 3, 1e-6, (2, 2, 200), box((0, 0, 4), (6, 6, 6)), (4, None)),
        (2, 1e-7, (1, 400, 1), sphere((0, 3, 0), 0.85), (2.15, 3.85)),
    ],
)
def test_the_front_has_its_exact_place_and_speed(triga, tmp_path, gamma, thin, zones, dense, edges):
    dense = dense | {"density": 1, "pressure": 1 / gamma}
    text = problem(zones, 0.4, {"density": thin, "pressure": 0}, dense, upper=(6, 6, 6), gamma=gamma)
    gas, _ = hydro(triga, saved(tmp_path, text))
    axis = np.argmax(zones)
    contact, shock = exact_speeds(gamma, thin)
    moving = gas["center"][gas["density"] > 1.5 * thin, axis]
    for edge, front in zip(edges, (moving.min(), moving.max()), strict=True):
        assert edge is None or abs(front - edge) == pytest.approx(0.4 * shock, rel=0.04)
    assert abs(gas["node_velocity"]).max() == pytest.approx(contact, rel=0.03)
    assert abs(gas["node_velocity"]).max() < 2 / (gamma - 1)
    volume = 36 * ((edges[1] or 6) - (edges[0] or 0))
    assert totals(gas) == pytest.approx(
        (volume + thin * (216 - volume), volume / gamma / (gamma - 1)), rel=1e-9
    )


@pytest.mark.parametrize("mesh", ["ale", "eulerian"])
def test_with_a_remap_only_a_trace_outruns_the_escape_speed(triga, tmp_path, mesh):
    dense = box((0, 0, 0), (1, 1, 1), density=1, pressure=0.6)
    text = problem((400, 1, 1), 0.3, {"density": 1e-7, "pressure": 1e-9}, dense, upper=(4, 1, 1), gamma=5 / 3)
    gas, _ = hydro(triga, saved(tmp_path, text), "--mesh", mesh)
    assert np.average(gas["velocity"][:, 0] > 3, weights=gas["density"] * gas["volume"]) < 1e-3
