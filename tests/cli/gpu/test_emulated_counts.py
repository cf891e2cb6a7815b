"""Ceilings on the work that solvers give a GPU, just above the counts in docs/gpu.md. Lower both together."""

import pytest

from emulation import Emulated, needs_emulator

pytestmark = needs_emulator

WAVES = "advect --example waves --cells"
SEDOV = "hydro --example sedov --zones 16 --mesh"


@pytest.fixture(scope="module")
def gpu(triga):
    return Emulated(triga.program, triga.folder)


def counts(gpu, command):
    return gpu.counters(*command.split(), "--devices", "cuda")


def counts_per_round(gpu, command, short, long):
    """The difference between two runs leaves out the set-up."""
    first, second = (counts(gpu, f"{command} {rounds}") for rounds in (short, long))
    return {name: (second[name] - first[name]) / (long - short) for name in first}


@pytest.mark.parametrize(
    ("command", "short", "units", "most_bytes", "most_launches"),
    [
        pytest.param(f"{WAVES} 256,256 --steps", 4, 256**2, 10.5, 0.25, id="advect-2d"),
        pytest.param(f"{WAVES} 32,32,32 --steps", 2, 32**3, 60, 2, id="advect-3d"),
        pytest.param(f"{SEDOV} lagrangian --max-cycles", 2, 16**3, 290, 3, id="hydro-lagrangian"),
        pytest.param(f"{SEDOV} ale --max-cycles", 2, 16**3, 1235, 7.5, id="hydro-ale"),
        pytest.param(
            "mdp --example dense --states 300 --actions 4 --horizon", 2, 4 * 300**2, 8.1, 1, id="mdp-dense"
        ),
    ],
)
def test_bytes_and_launches_of_a_round(gpu, command, short, units, most_bytes, most_launches):
    each = counts_per_round(gpu, command, short, 2 * short)
    assert 0 < each["device_bytes"] / units <= most_bytes
    assert 0 < each["launches"] <= most_launches


@pytest.mark.parametrize(
    ("gpus", "cells", "most"),
    [(1, "4096,4096", 0.5), (1, "192,192,192", 2), (2, "4096,4096", 3), (2, "192,192,192", 12)],
)
def test_launches_grow_with_the_gpus_and_not_with_the_grid(gpu, gpus, cells, most):
    counting = Emulated(gpu.program, gpu.folder, gpus, TRIGA_EMULATOR_ONLY_COUNT="1")
    each = counts_per_round(counting, f"{WAVES} {cells} --steps", 48, 96)
    assert 0 < each["launches"] <= most * gpus


def test_sectors_for_a_request_of_a_sparse_mdp(gpu):
    each = counts_per_round(gpu, "mdp --example random --states 5000 --horizon", 2, 4)
    assert 0 < each["sectors"] / each["requests"] <= 11.4
    # Needless small requests would lower that ratio, but not this one.
    assert each["sectors"] / (5000 * 4 * 8) <= 1.47


@pytest.mark.parametrize(
    "command",
    [
        "solve --example poisson --edge 16 --subdomains 8",
        "solve --example convection --edge 10 --subdomains 40 --overlap 0",
        "poisson --box 10 --source 1 --subdomains 12 --multiplicative",
    ],
    ids=["cg", "gmres", "multiplicative"],
)
def test_copies_in_an_iteration_of_schwarz(gpu, command):
    words = (*command.split(), "--method", "schwarz", "--devices", "cuda", "--max-iterations")
    # Each run stops at its limit, and so fails. GMRES starts a second panel of vectors after 16.
    short, long = (15, 19) if "convection" in command else (2, 6)
    first, second = (gpu.counters(*words, limit, status=1) for limit in (short, long))
    assert 0 < (second["bus_copies"] - first["bus_copies"]) / 4 <= 3


@pytest.mark.parametrize(
    ("system", "most_copies", "most_bytes"),
    [("poisson", 32, 7.3e6), ("poisson --method ldlt", 32, 7.3e6), ("convection", 33, 12.7e6)],
    ids=["cholesky", "ldlt", "lu"],
)
def test_copies_of_a_direct_solve(gpu, system, most_copies, most_bytes):
    whole = counts(gpu, f"solve --edge 30 --example {system}")
    assert 0 < whole["bus_copies"] <= most_copies
    assert 0 < whole["bus_bytes"] <= most_bytes


def test_a_core_beside_the_gpu_draws_no_tiles_back(gpu):
    both = Emulated(gpu.program, gpu.folder, STARPU_NCPU="1")
    whole = both.counters("solve", "--example", "convection", "--edge", 30, "--devices", "cpu,cuda")
    assert 0 < whole["bus_bytes"] <= 16.2e6


def test_a_product_copies_each_matrix_once(gpu):
    assert counts(gpu, "gemm --example 300 -o product.npy")["bus_bytes"] == 3 * 300**2 * 8
