"""Runs `triga hydro`, and writes its problem files."""

import json
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
MESHES = ("auto", "lagrangian", "ale", "eulerian")


def hydro(triga, *arguments, **how):
    """The arrays and the report of a run, which must have conserved mass and energy."""
    output = triga.folder / "gas.npz"
    output.unlink(missing_ok=True)
    report = triga.report("hydro", *arguments, "-o", output, **how)
    assert abs(report["result"]["mass_change"]) < 1e-13
    assert abs(report["result"]["energy_change"]) < 1e-12
    with np.load(output) as arrays:
        return dict(arrays), report


def box(lower, upper, **gas):
    return {"shape": "box", "lower": lower, "upper": upper, **gas}


def sphere(center, radius, **gas):
    return {"shape": "sphere", "center": center, "radius": radius, **gas}


def table_of(zones, gas_at):
    """A region for each zone of the unit cube, with the gas at its centre."""
    centers = (np.indices(zones).reshape(3, -1).T + 0.5) / zones
    return [box(center, center, **gas_at(*center)) for center in centers.tolist()]


def problem(zones, end, background, *regions, upper=(1, 1, 1), lower=(0, 0, 0), ends="reflecting", gamma=1.4):
    """The text of a problem file. `ends` is one kind of boundary, or one entry for each axis."""

    def table(heading, keys):
        return heading + "\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())

    return "".join(
        [
            f"gamma = {gamma}\n",
            table("[domain]", {"lower": lower, "upper": upper, "zones": zones}),
            table(
                "[boundaries]", dict(zip("xyz", [ends] * 3 if isinstance(ends, str) else ends, strict=True))
            ),
            table("[time]", {"end": end}),
            table("[background]", background),
            *(table("[[region]]", region) for region in regions),
        ]
    )


def saved(folder, text):
    path = folder / "problem.toml"
    path.write_text(text)
    return path


def mean_error(gas, exact, where=True):
    return np.average(abs(gas["density"] - exact), weights=gas["volume"] * where)


def totals(gas):
    """Mass and total energy, from the arrays alone."""
    mass = gas["density"] * gas["volume"]
    squares = (gas["node_velocity"] ** 2).sum(axis=1).reshape(gas["shape"] + 1)
    kinetic = np.lib.stride_tricks.sliding_window_view(squares, (2, 2, 2)).mean(axis=(3, 4, 5)).ravel() / 2
    return mass.sum(), (mass * (gas["specific_energy"] + kinetic)).sum()


COLD = {"density": 1, "pressure": 0}
# Two streams that slide past each other, which no Lagrangian mesh survives.
SHEAR = problem(
    (24, 24, 1),
    50,
    {"density": 1, "pressure": 1, "velocity": (1, 0, 0)},
    box((0, 0, 0), (1, 0.5, 1), velocity=(-1, 0, 0)),
)
