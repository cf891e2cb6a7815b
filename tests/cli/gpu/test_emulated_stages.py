"""Fused stages whose lists change from tile to tile, and from cycle to cycle."""

import re

import numpy as np
import pytest

from emulation import Emulated, needs_emulator

pytestmark = [needs_emulator, pytest.mark.one_worker]

JET = """
gamma = 1.4
domain = {upper = [1, 1, 1], zones = [16, 16, 1]}
boundaries = {x = ["reflecting", "free"], y = "free"}
time = {end = 1}
background = {density = 1, pressure = 0.1}
region = [{shape = "box", lower = [0.1, 0.3, 0], upper = [0.4, 0.5, 1], density = 5, velocity = [3, 1, 0]}]
"""


def bits_of_jet(triga, *flags):
    (triga.folder / "jet.toml").write_text(JET)
    triga.run("hydro", "jet.toml", "--max-cycles", 16, *flags, "-o", "jet.npz")
    with np.load(triga.folder / "jet.npz") as arrays:
        return {name: array.tobytes() for name, array in arrays.items()}


def test_a_growing_box_of_relaxed_zones_has_the_bits_of_a_core(triga):
    gpu = Emulated(triga.program, triga.folder, TRIGA_EMULATOR_SHARED_KIB="48")
    expected = bits_of_jet(triga, "--devices", "cpu")
    assert expected != bits_of_jet(triga, "--devices", "cpu", "--mesh", "lagrangian")
    assert bits_of_jet(gpu, "--devices", "cuda") == expected


def test_tiles_that_differ_only_in_their_place_share_their_cuts(triga):
    gpu = Emulated(triga.program, triga.folder, TRIGA_EMULATOR_ONLY_COUNT="1")
    command = "hydro --example sedov --zones 2047,1,1 --mesh eulerian --max-cycles 1 --tile-size 32K"
    log = gpu.run(*command.split(), "--devices", "cuda", "-vv").stderr
    tiles = int(re.search(r"(\d+) tiles", log)[1])
    assert 0 < log.count("stages into") < tiles / 4
