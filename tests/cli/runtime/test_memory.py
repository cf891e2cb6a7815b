"""Peak resident memory, as growth over a run of the same kind on a tiny model."""

import numpy as np
import pytest

from driver import eventually

MIB = 2**20
TINY = ("--example", "forest", "--states", 10)
CPU = ("--devices", "cpu")
SWEEPS = ("--horizon", 4)


def write_dense(path, states=2400):
    generator = np.random.default_rng(0)
    row = generator.random(states)
    shifts = np.lib.stride_tricks.sliding_window_view(np.tile(row / row.sum(), 3), states)
    np.savez(
        path, P=[shifts[action : action + states] for action in range(4)], R=generator.random((states, 4))
    )


def write_sparse(path, states=100_000, successors=32):
    generator = np.random.default_rng(0)
    band = states // successors
    columns = generator.integers(band, size=(4 * states, successors)) + band * np.arange(successors)
    np.savez(
        path,
        indptr=np.arange(0, columns.size + 1, successors),
        indices=columns.ravel().astype(np.int32),
        data=np.resize(np.arange(1, successors + 1) / sum(range(successors + 1)), columns.size),
        R=generator.random((states, 4)),
    )


@pytest.fixture(scope="module", params=[write_dense, write_sparse], ids=["dense", "sparse"])
def model(request, triga):
    """About 160 MiB, so that it stands out from the program's own memory."""
    path = triga.folder / "large.npz"
    request.param(path)
    yield path
    path.unlink()


@pytest.fixture(scope="module")
def in_memory(triga, model):
    return triga.solve(model, *SWEEPS, *CPU)


def growth(triga, solution):
    tiny = triga.solve(*TINY, *SWEEPS, *CPU, ranks=solution.report["ranks"])
    return np.subtract(solution.report["peak_memory_bytes"], tiny.report["peak_memory_bytes"])


def test_one_rank_holds_the_model_once(triga, in_memory):
    assert 0.8 < growth(triga, in_memory)[0] / in_memory.result["model_bytes"] < 1.3


def test_each_rank_holds_only_its_share(triga, model, in_memory):
    solution = triga.solve(model, *SWEEPS, *CPU, ranks=3)
    assert growth(triga, solution).max() < 0.5 * solution.result["model_bytes"]
    solution.assert_same_bits_as(in_memory)


def test_a_model_larger_than_memory_streams_from_disk(triga, model, in_memory):
    solution = triga.solve(model, *SWEEPS, *CPU, "--memory", "48M")
    assert growth(triga, solution)[0] < (48 + 24) * MIB < solution.result["model_bytes"] / 2
    solution.assert_same_bits_as(in_memory)


def test_a_model_larger_than_the_device_streams_through_it(triga, model, in_memory):
    solution = triga.solve(model, *SWEEPS, "--devices", "opencl", "--device-memory", "48M")
    assert solution.report["bytes_moved"]["device"] > 2 * solution.result["model_bytes"]
    solution.assert_same_bits_as(in_memory)


def test_a_model_that_fits_the_device_is_sent_once(triga, model):
    solution = triga.solve(model, *SWEEPS, "--devices", "opencl")
    assert 0.9 < solution.report["bytes_moved"]["device"] / solution.result["model_bytes"] < 1.5


@pytest.mark.parametrize("ranks", [1, 2])
def test_memory_does_not_grow_with_the_number_of_sweeps(triga, ranks):
    problem = ("--example", "random", "--states", 500, "--tile-size", "32K", *CPU)
    few, many = (triga.solve(*problem, "--horizon", sweeps, ranks=ranks).report for sweeps in (100, 10_000))
    assert np.subtract(many["peak_memory_bytes"], few["peak_memory_bytes"]).max() < 3 * MIB


def test_a_killed_run_leaves_nothing_in_the_scratch_folder(triga, tmp_path):
    problem = ("mdp", "--example", "random", "--states", 50_000, "--horizon", 10**9, *CPU)
    with triga.start(*problem, "--memory", "8M", "--scratch", tmp_path) as process:
        has_spilled = eventually(lambda: any(tmp_path.glob("*/*")))
        process.kill()
    assert has_spilled
    assert eventually(lambda: not any(tmp_path.iterdir()))


def test_a_budget_just_below_a_whole_mebibyte(triga):
    problem = ("hydro", "--example", "sedov", "--zones", 32, "--max-cycles", 1, "--cpus", 1)
    assert triga.report(*problem, "--memory", "4090K", under=("timeout", 60))["bytes_moved"]["disk"] > 0
