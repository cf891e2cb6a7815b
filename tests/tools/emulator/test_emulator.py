"""The GPU emulator must give the results of sound kernels, and notice each planted fault."""

import fcntl
import signal
from pathlib import Path

import numpy as np
import pytest

from emulation import BUILD, Emulated, needs_emulator

pytestmark = needs_emulator

START = np.arange(1440.0)
# Between them, these run a launch's blocks and warps in both orders.
SEEDS = [1, 2, 3]


def self_test(folder, gpus=1, **settings):
    environment = {f"TRIGA_EMULATOR_{name.upper()}": str(value) for name, value in settings.items()}
    return Emulated(BUILD / "emulator-self-test", folder, gpus, **environment)


def data_after(program, case):
    status, data = program.run(case).stdout.splitlines()
    assert status == "no error"
    return np.array(data.split(), dtype=float)


SOUND = {
    "fill": np.r_[[7] * 32, START[32:]],
    "gather": np.r_[START[:720], START[:128:4], START[752:]],
    "shuffle": np.r_[START[16:32], START[:16], START[32:]],
    "coordinates": [int("".join(map(str, digits))) for digits in np.ndindex(4, 3, 2, 3, 4, 5)],
    "transpose": START.reshape(10, 12, 12).transpose(0, 2, 1).ravel(),
    "rotate": np.roll(START.reshape(-1, 80), -3, axis=1).ravel(),
    "inherit": np.r_[[7] * 80, [np.nan] * 160, START[240:]],
    # The copy does not wait for the kernel, so it must not see its result.
    "other-stream": START,
    "awaited-stream": np.r_[[7] * 32, START[32:]],
}

FAULTS = {
    "past-end": "a write outside every allocation",
    "host-pointer": "a write outside every allocation",
    "parted-shuffle": "not all lanes reach shfl",
    "unknown-instruction": "unknown instruction",
    "empty-grid": "beyond CUDA's limits",
    "tall-grid": "beyond CUDA's limits",
    "large-block": "beyond CUDA's limits",
    "too-much-shared": "beyond CUDA's limits",
    "past-static-shared": "outside every shared array",
    "past-dynamic-shared": "outside every shared array",
    "read-after-write": "a race on shared memory",
    "write-after-read": "a race on shared memory",
    "first-reader-writes": "thread 0 writes what thread 31 read",
    "last-reader-writes": "thread 31 writes what thread 0 read",
    "write-after-write": "thread 1 writes what thread 0 wrote",
    "warp-leaves": "not all threads reach the same barrier",
    "lane-leaves": "not all threads reach the same barrier",
    "two-barriers": "not all threads reach the same barrier",
}


@pytest.mark.parametrize("case", SOUND)
def test_a_sound_kernel_gives_its_result(tmp_path, case):
    for seed in SEEDS:
        np.testing.assert_array_equal(data_after(self_test(tmp_path, seed=seed), case), SOUND[case])


@pytest.mark.parametrize("case", FAULTS)
def test_a_planted_fault_is_noticed(tmp_path, case):
    for seed in SEEDS:
        assert FAULTS[case] in self_test(tmp_path, seed=seed).run(case, status=1).stderr


def test_the_seed_changes_the_order_of_warps(tmp_path):
    runs = [self_test(tmp_path, seed=seed).run("read-after-write", status=1) for seed in SEEDS]
    assert len({run.stderr for run in runs}) == 2


def test_the_host_cannot_touch_device_memory(tmp_path):
    self_test(tmp_path).run("host-touch", status=-signal.SIGSEGV)


def test_counters(tmp_path):
    # One warp reads a double from each of 32 sectors and writes 8 whole ones. Then the data is copied back.
    expected = {"launches": 1, "device_bytes": 40 * 32, "sectors": 40, "requests": 2, "warps": 1}
    expected |= {"bus_copies": 1, "bus_bytes": START.nbytes}
    expected |= {"pageable_bytes": 0, "pinned_bytes": START.nbytes, "allocated_bytes": START.nbytes}
    found = self_test(tmp_path).counters("gather")
    # At least its load, its store and its return. The rest depends on nvcc.
    assert 3 <= found.pop("instructions") <= 20
    assert found == expected
    idle = expected | {"instructions": 0, "device_bytes": 0, "sectors": 0, "requests": 0}
    assert self_test(tmp_path, only_count=1).counters("gather") == idle


def test_counters_add_up_over_processes_and_survive_a_failure(tmp_path):
    twice = ("-c", '"$0" fill; "$0" fill; exit 5', BUILD / "emulator-self-test")
    assert Emulated(Path("/bin/sh"), tmp_path).counters(*twice, status=5)["launches"] == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"gpus": 0}, "no CUDA-capable"),
        ({"mib": 0}, "out of memory"),
        ({"full": 0}, "out of memory"),
        ({"driver": 12040}, "driver version is insufficient"),
        ({"fail": "cudaMalloc:1"}, "out of memory"),
    ],
)
def test_a_gpu_can_be_absent_full_or_failing(tmp_path, settings, message):
    assert message in self_test(tmp_path, **settings).run("fill", status=1).stdout


def test_a_gpu_in_exclusive_use_admits_no_other_process(tmp_path):
    with (tmp_path / "gpu0").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "busy" in self_test(tmp_path, exclusive=tmp_path).run("fill", status=1).stdout
        self_test(tmp_path, gpus=2, exclusive=tmp_path).run("fill")


@pytest.mark.parametrize("flags", [("--gpus", "9"), ("--gpus", "many"), ("--fast",)])
def test_bad_flags_are_refused(tmp_path, flags):
    assert "emulate-gpu: " in self_test(tmp_path).run("fill", flags=flags, status=2).stderr
