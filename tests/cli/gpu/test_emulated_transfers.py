"""How buffers cross the bus of an emulated GPU."""

import numpy as np
import pytest

from emulation import Emulated, needs_emulator

pytestmark = needs_emulator

# Three buffers of 4 MiB for each direction.
RINGS = 24 * 2**20


def test_a_large_product_pins_little(triga, tmp_path):
    gpu = Emulated(triga.program, tmp_path, TRIGA_EMULATOR_ONLY_COUNT="1")
    counts = gpu.counters("gemm", "--example", 8192, "-o", "product.npy", "--devices", "cuda")
    (tmp_path / "product.npy").unlink()
    assert counts["bus_bytes"] == pytest.approx(3 * 8192**2 * 8, rel=0.01)
    # Two buffers that gemm fills again and again are pinned too.
    assert RINGS <= counts["pinned_bytes"] <= 51e6
    assert counts["pageable_bytes"] == 0


@pytest.mark.parametrize("seed", ["1", "2"])
def test_tiles_that_go_round_a_ring_arrive_whole(triga, tmp_path, seed):
    rng = np.random.default_rng(1)
    # A and C are 14 MB each, and not a whole number of the rings' buffers.
    a, b = rng.integers(-9, 9, (27001, 65)).astype(float), rng.integers(-9, 9, (65, 65)).astype(float)
    np.save(tmp_path / "a.npy", a)
    np.save(tmp_path / "b.npy", b)
    gpu = Emulated(triga.program, tmp_path, TRIGA_EMULATOR_SEED=seed)
    counts = gpu.counters("gemm", "a.npy", "b.npy", "-o", "c.npy", "--devices", "cuda")
    np.testing.assert_array_equal(np.load(tmp_path / "c.npy"), a @ b)
    assert counts["pinned_bytes"] == RINGS


def test_tiles_that_stream_are_pinned_where_they_lie(triga, tmp_path):
    gpu = Emulated(triga.program, tmp_path, TRIGA_EMULATOR_ONLY_COUNT="1")
    model = ("mdp", "--example", "dense", "--states", 1000, "--actions", 4)
    flags = ("--devices", "cuda", "--device-memory", "8M")
    few, many = (gpu.counters(*model, "--horizon", sweeps, *flags)["pinned_bytes"] for sweeps in (2, 24))
    assert few <= RINGS
    assert many > RINGS + 0.5 * 4 * 1000**2 * 8
