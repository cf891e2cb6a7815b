"""Every solver's CUDA path, on emulated GPUs, against its answer on the CPU."""

import functools

import numpy as np
import pytest

import meshes
from emulation import Emulated, needs_emulator

pytestmark = [needs_emulator, pytest.mark.one_worker]

# Each has enough tiles to give three GPUs work, and more data than the least device budget, 1 MiB.
RUNS = {
    "advect-2d": "advect --example waves --cells 128,112 --steps 4 --nonoscillatory --tile-size 32K",
    "advect-3d": "advect --example waves --cells 24,20,18 --steps 6 --precision single --tile-size 32K",
    "hydro": "hydro --example sedov --zones 6,6,24 --mesh lagrangian --max-cycles 3 --tile-size 32K",
    "hydro-ale": "hydro --example sedov --zones 5,5,20 --mesh ale --max-cycles 2 --tile-size 32K",
    "mdp-sparse": "mdp --example random --states 4000 --discount 0.5 --tile-size 32K",
    "mdp-dense": "mdp --example dense --states 240 --discount 0.5 --tile-size 32K",
    "mdp-policy": "mdp --example forest --states 20000 --discount 0.5 --method policy --tile-size 64K",
    "solve-schwarz": "solve --example poisson --edge 21 --method schwarz --tolerance 1e-5 --tile-size 64K",
    "solve-lu": "solve --example convection --edge 14 --method lu --tile-size 16K",
    "solve-cholesky": "solve --example poisson --edge 16 --method cholesky --tile-size 16K",
    "poisson": "poisson --box 15 --manufactured --method schwarz --krylov gmres --tile-size 32K",
    "gemm": "gemm --example 400 --tile-size 64K",
}
CALL_CUBLAS = {"solve-lu", "solve-cholesky", "gemm"}
SUFFIXES = {"solve": "npy", "gemm": "npy", "poisson": "vtu"}


def bits_of(array):
    return np.frombuffer(array.tobytes(), np.uint8)


def answer(triga, name, *flags, **how):
    """The arrays and the report of a run."""
    words = RUNS[name].split()
    output = triga.folder / f"answer.{SUFFIXES.get(words[0], 'npz')}"
    output.unlink(missing_ok=True)
    report = triga.report(*words, *flags, "-o", output, **how)
    if output.suffix == ".vtu":
        return {"u": meshes.read_vtu(output)["u"]}, report
    if output.suffix == ".npy":
        return {"matrix": np.load(output)}, report
    with np.load(output) as arrays:
        return dict(arrays), report


@pytest.fixture(scope="module")
def machines(triga, tmp_path_factory):
    """By the number of GPUs. Each keeps its folder, since the first run measures the bus."""
    return {
        gpus: Emulated(triga.program, tmp_path_factory.mktemp("gpus"), gpus, STARPU_NCPU="1")
        for gpus in (1, 3)
    }


@pytest.fixture(scope="module")
def check(triga, machines):
    """Runs on emulated GPUs, compares with the CPU, and returns the report."""
    on_cpu = functools.cache(lambda name, ranks: answer(triga, name, "--devices", "cpu", ranks=ranks)[0])

    @functools.cache
    def checked_report(name, *flags, gpus=1, ranks=1, devices="cuda"):
        found, report = answer(machines[gpus], name, "--devices", devices, *flags, ranks=ranks)
        # The last bits of Schwarz's method depend on the number of ranks, on CPUs too.
        reference = on_cpu(name, ranks if "schwarz" in RUNS[name] else 1)
        assert found.keys() == reference.keys() != set()
        for key, expected in reference.items():
            if name in CALL_CUBLAS:
                np.testing.assert_allclose(found[key], expected, rtol=0, atol=1e-14 * np.abs(expected).max())
            else:
                np.testing.assert_array_equal(bits_of(found[key]), bits_of(expected))
        return report

    return checked_report


def busy_gpus(report):
    """The rank of each GPU that ran tasks."""
    return [worker["rank"] for worker in report["workers"] if worker["kind"] == "cuda" and worker["tasks"]]


@pytest.mark.parametrize("name", RUNS)
def test_one_gpu(check, name):
    assert busy_gpus(check(name)) == [0]


@pytest.mark.parametrize("name", RUNS)
def test_three_gpus(check, name):
    assert busy_gpus(check(name, gpus=3)) == [0, 0, 0]


@pytest.mark.parametrize("name", RUNS)
def test_a_core_beside_a_gpu(check, name):
    workers = check(name, devices="cpu,cuda")["workers"]
    assert sorted(worker["kind"] for worker in workers if worker["tasks"]) == ["cpu", "cuda"]


@pytest.mark.parametrize("name", RUNS)
def test_two_ranks(check, name):
    assert busy_gpus(check(name, "--shares", "even", ranks=2)) == [0, 1]


@pytest.mark.parametrize("name", RUNS)
def test_a_small_device_budget(check, name):
    report = check(name, "--device-memory", "1M")
    assert busy_gpus(report) == [0]
    # What was evicted had to come again.
    assert report["bytes_moved"]["device"] > check(name)["bytes_moved"]["device"]
