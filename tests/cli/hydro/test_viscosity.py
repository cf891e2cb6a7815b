"""The viscosity of `triga hydro` spreads shocks, and leaves smooth flow alone."""

import numpy as np
import pytest

from hydro_driver import hydro, mean_error, problem, saved, table_of

pytestmark = pytest.mark.one_worker
STILL = {"density": 1, "pressure": 1}


@pytest.mark.parametrize("mesh", ["auto", "eulerian"])
def test_smooth_compression_is_second_order(triga, tmp_path, mesh):
    def start(x):
        return 1 + np.cos(np.pi * x) / 4

    def exact(x):
        """With gamma = 3 and p = rho^3, both u + c and u - c obey Burgers' equation."""
        speeds, feet = np.sqrt(3) * np.array([[1], [-1]]), x
        for _ in range(100):
            feet = x - 0.3 * speeds * start(feet)
        return start(feet).mean(axis=0)

    errors = []
    for zones in ((1, 60, 1), (1, 120, 1)):
        table = table_of(zones, lambda x, y, z: {"density": start(y), "pressure": start(y) ** 3})
        text = problem(zones, 0.3, STILL, *table, gamma=3)
        gas, _ = hydro(triga, saved(tmp_path, text), "--mesh", mesh)
        errors.append(mean_error(gas, exact(gas["center"][:, 1])))
    assert errors[1] < min(2e-5, errors[0] / 3.6)


@pytest.mark.parametrize("waves", [(2, 0, 0), (2, 2, 0)])
def test_sound_keeps_its_amplitude_for_ten_periods(triga, tmp_path, waves):
    def shape(*place):
        return np.prod([np.cos(np.pi * count * x) for count, x in zip(waves, place, strict=True)], axis=0)

    def gas_at(*place):
        return {"density": 1 + 1e-5 * shape(*place), "pressure": 0.6 + 1e-5 * shape(*place)}

    zones = [18 * count or 1 for count in waves]
    text = problem(zones, 20 / np.linalg.norm(waves), STILL, *table_of(zones, gas_at), gamma=5 / 3)
    gas, _ = hydro(triga, saved(tmp_path, text))
    mode = shape(*gas["center"].T)
    # Its energy, which a small error in the phase does not change.
    potential = ((gas["pressure"] - 0.6) ** 2).mean()
    kinetic = (gas["velocity"] ** 2).sum(axis=1).mean()
    assert 0.95 < np.sqrt((potential + kinetic) / (mode**2).mean()) / 1e-5 < 1.001


@pytest.mark.parametrize("mach", [0.1, 1, 3, 1000])
def test_a_shock_does_not_ring(triga, tmp_path, mach):
    pressure = 1 / (1.4 * mach**2)
    # Of the shock, through the gas that runs into the wall.
    speed = 0.6 + np.sqrt(0.36 + 1.4 * pressure)
    stream = {"density": 1, "pressure": pressure, "velocity": (-1, 0, 0)}
    ends = (("reflecting", "free"), "reflecting", "reflecting")
    gas, _ = hydro(triga, saved(tmp_path, problem((200, 1, 1), 0.4 / speed, stream, ends=ends)))
    rise = (gas["pressure"] - pressure) / speed
    assert rise.max() < 1.012
    assert abs(rise[10:50] - 1).max() < 0.005
