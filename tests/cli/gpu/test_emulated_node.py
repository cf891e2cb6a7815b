"""GPUs that are busy, full or badly installed. Each test starts with an empty cache, as a first run does."""

import fcntl
import json

import numpy as np
import pytest

from driver import Triga
from emulation import BUILD, Emulated, needs_emulator

pytestmark = [needs_emulator, pytest.mark.one_worker]

MODEL = ("--example", "random", "--states", 2000, "--discount", 0.3, "--tile-size", "32K")
DIRECT = ("solve", "--example", "poisson", "--edge", 14, "--method", "cholesky", "--tile-size", "16K")
LEFT_OUT = "is left out: other programs have taken it or its memory"
MIB = 2**20


@pytest.fixture
def node(triga, tmp_path):
    def make(gpus=1, program=triga.program, **settings):
        environment = {f"TRIGA_EMULATOR_{name.upper()}": str(value) for name, value in settings.items()}
        return Emulated(program, tmp_path, gpus, STARPU_NCPU="1", **environment)

    return make


@pytest.fixture(scope="module")
def solve(triga):
    """Checks the answer against the CPU's. Returns the rank and kind of each worker, and the warnings."""
    expected = triga.solve(*MODEL, "--devices", "cpu").values

    def checked(machine, devices, **how):
        run = machine.run("mdp", *MODEL, "--devices", devices, "-o", "values.npz", "--json", **how)
        with np.load(machine.folder / "values.npz") as arrays:
            np.testing.assert_array_equal(arrays["values"], expected)
        workers = json.loads(run.stdout)["workers"]
        return sorted((worker["rank"], worker["kind"]) for worker in workers), run.stderr.splitlines()

    return checked


def budgets(machine, *flags, **how):
    """Of the accelerators, in MiB."""
    ranks = machine.report("devices", *flags, **how)["result"]["ranks"]
    return [
        each["memory_budget"] / MIB for rank in ranks for each in rank["workers"] if each["kind"] != "cpu"
    ]


@pytest.mark.parametrize("trouble", ["full", "exclusive"])
@pytest.mark.parametrize(
    ("gpus", "devices", "kinds"),
    [(1, "auto", ["cpu"]), (3, "auto", ["cpu", "cuda", "cuda"]), (2, "cuda", ["cuda"])],
)
def test_a_gpu_that_others_have_taken_is_left_out(node, solve, tmp_path, trouble, gpus, devices, kinds):
    machine = node(gpus, **{trouble: 0 if trouble == "full" else tmp_path})
    with (tmp_path / "gpu0").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        workers, (warning,) = solve(machine, devices)
    assert workers == [(0, kind) for kind in kinds]
    assert "cuda device 0" in warning
    assert LEFT_OUT in warning


def test_a_run_that_needs_a_taken_gpu_says_so(node):
    (line,) = node(full=0).run("mdp", *MODEL, "--devices", "cuda", status=2).stderr.splitlines()
    assert "no cuda device can be used: other programs have taken" in line


def test_a_gpu_that_fills_up_while_its_bus_is_measured_is_still_used(node, solve):
    assert solve(node(fail="cudaMalloc:1"), "cuda") == ([(0, "cuda")], [])


def test_ranks_in_exclusive_mode_each_get_their_gpu(node, solve, tmp_path):
    assert solve(node(2, exclusive=tmp_path), "cuda", ranks=2) == ([(0, "cuda"), (1, "cuda")], [])


@pytest.mark.parametrize(("devices", "kinds"), [("cuda", "cpu cuda cuda"), ("auto", "cpu cpu cpu cuda cuda")])
def test_ranks_that_outnumber_exclusive_gpus_use_cores(node, solve, tmp_path, devices, kinds):
    workers, (warning,) = solve(node(2, exclusive=tmp_path), devices, ranks=3)
    assert sorted(kind for _, kind in workers) == kinds.split()
    assert {rank for rank, _ in workers} == {0, 1, 2}
    assert "admits no further process" in warning


def test_only_ranks_that_hold_a_gpu_divide_its_memory(node, tmp_path):
    # The context takes 500 MiB, and tiles get 90% of the rest.
    assert budgets(node(mib=4500, exclusive=tmp_path), ranks=2) == pytest.approx([3600])
    assert budgets(node(2, mib=4500, full=1), ranks=2) == pytest.approx([1800, 1800])


def test_lone_runs_share_out_the_gpus(node):
    for gpus, budget in ((2, 3600), (1, 1800)):
        machine = node(gpus, mib=4500)
        machine.environment["TRIGA_MPI"] = "off"
        first, second = machine.reports("devices", ranks=2)
        for report in (first, second):
            (gpu,) = (each for each in report["result"]["ranks"][0]["workers"] if each["kind"] == "cuda")
            assert gpu["memory_budget"] / MIB == pytest.approx(budget)


def test_an_old_driver_says_so_in_one_line(node, solve):
    machine = node(driver=12040)
    workers, (warning,) = solve(machine, "auto", ranks=2)
    assert workers == [(0, "cpu"), (1, "cpu")]
    (error,) = machine.run("devices", "--devices", "cuda", status=2).stderr.splitlines()
    for line in (warning, error):
        assert "driver is too old: it supports CUDA 12.4, and this build needs 13." in line
    assert solve(machine, "cpu") == ([(0, "cpu")], [])


def test_no_driver_is_not_an_old_one(node, solve):
    assert solve(node(driver=0), "auto") == ([(0, "cpu")], [])
    error = node(driver=0).run("devices", "--devices", "cuda", status=2).stderr
    assert error.endswith("no cuda device can be used: no NVIDIA driver is installed\n")


def without_clblast(triga, folder):
    (folder / "libclblast.so.1").touch()
    machine = Triga(triga.program, folder)
    machine.environment |= {"LD_LIBRARY_PATH": str(folder), "STARPU_NCPU": "1"}
    return machine


@pytest.mark.parametrize(("kind", "library"), [("cuda", "cuBLAS"), ("opencl", "CLBlast")])
def test_without_its_blas_a_device_leaves_products_to_cores(triga, node, tmp_path, kind, library):
    machine = node(cublas=0) if kind == "cuda" else without_clblast(triga, tmp_path)
    a, b = np.random.default_rng(1).integers(-9, 9, (2, 200, 200)).astype(float)
    np.save(tmp_path / "a.npy", a)
    np.save(tmp_path / "b.npy", b)
    product = ("gemm", "a.npy", "b.npy", "-o", "c.npy", "--tile-size", "32K", "--devices")
    (warning,) = machine.run(*product, f"cpu,{kind}").stderr.splitlines()
    np.testing.assert_array_equal(np.load(tmp_path / "c.npy"), a @ b)
    (error,) = machine.run(*product, kind, status=1).stderr.splitlines()
    assert f"install {library}" in warning
    assert f"install {library}" in error
    assert "add cpu to the devices" in error


def test_without_cublas_a_gpu_keeps_its_other_tasks(node, solve, tmp_path):
    assert solve(node(cublas=0), "cuda") == ([(0, "cuda")], [])
    assert "install cuBLAS" in node(cublas=0).run(*DIRECT, "-o", "x.npy").stderr
    np.testing.assert_allclose(np.load(tmp_path / "x.npy"), 1, rtol=1e-12)


@pytest.mark.parametrize(("gpus", "launches"), [(1, 1), (2, 5)])
def test_a_run_goes_on_when_another_program_takes_the_memory(node, solve, tmp_path, gpus, launches):
    _, (warning,) = solve(node(gpus, full=0, full_after=launches), "cuda")
    assert "stays in main memory" in warning
    assert not list(tmp_path.glob("home/models/*.json"))


def test_products_go_on_when_another_program_takes_the_memory(node, tmp_path):
    run = node(full=0, full_after=1).run(*DIRECT, "-o", "x.npy", "--devices", "cuda")
    assert "stays in main memory" in run.stderr
    np.testing.assert_allclose(np.load(tmp_path / "x.npy"), 1, rtol=1e-12)


@pytest.mark.parametrize(
    ("scratch", "last", "warns"), [("2M", "1K", False), ("3M", "3M", False), ("4M", "1K", True)]
)
def test_temporaries_count_toward_the_budget(node, tmp_path, scratch, last, warns):
    machine = node(program=BUILD / "temporaries-test")
    run = machine.run(scratch, last)
    assert run.stdout == "0 wrong\n"
    assert ("stays in main memory" in run.stderr) == warns
    # Not the first run, which also measures the bus.
    assert machine.counters(scratch, last)["allocated_bytes"] == 4 * MIB


def opencl_gpu(triga, folder, **environment):
    machine = Triga(triga.program, folder)
    machine.environment |= {"LD_PRELOAD": str(BUILD / "opencl-disguise.so"), "OCL_ICD_VENDORS": "pocl.icd"}
    machine.environment |= {"STARPU_NCPU": "1", **environment}
    return machine


@pytest.mark.parametrize(
    ("setting", "budget"),
    [
        ("DISGUISE_BUS=7", 450),
        ("DISGUISE_BUS=$OMPI_COMM_WORLD_RANK", 900),
        ("ROCR_VISIBLE_DEVICES=$OMPI_COMM_WORLD_RANK", 900),
    ],
)
def test_ranks_share_opencl_device_0_only_if_it_is_the_same(triga, tmp_path, setting, budget):
    each_rank = ("sh", "-c", f'{setting} exec "$@"', "sh")
    found = budgets(opencl_gpu(triga, tmp_path), "--devices", "opencl", ranks=2, under=each_rank)
    assert found == pytest.approx([budget, budget])


def test_a_busy_opencl_gpu_is_left_out(triga, solve, tmp_path):
    workers, (warning,) = solve(opencl_gpu(triga, tmp_path, DISGUISE_BUSY="1"), "cpu,opencl")
    assert workers == [(0, "cpu")]
    assert LEFT_OUT in warning
