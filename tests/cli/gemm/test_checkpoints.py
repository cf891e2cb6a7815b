"""A product that is stopped or killed goes on from its checkpoint. Whole numbers make every answer exact."""

import fcntl
import os
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest

from driver import PATIENCE_SECONDS, Triga
from hosts import wait_until
from matrices import CPU, load, save

PRODUCT = ("gemm", "a.npy", "b.npy", "--c", "c.npy", "--alpha", 2, "--beta", -3, "--checkpoint", "saved")
# Tiny tiles make a run that lasts until it is stopped.
SLOWLY = (*CPU, "--tile-size", 128, "--memory", "1M")
OFTEN = ("--checkpoint-every", 0.01)


def write_problem(folder, m=800, n=600, k=96):
    random = np.random.default_rng(1)
    a, b, c = (random.integers(-4, 5, shape).astype(float) for shape in ((m, k), (k, n), (m, n)))
    for name, matrix in (("a", a), ("b", b), ("c", c)):
        save(folder / f"{name}.npy", matrix)
    return 2 * a @ b - 3 * c


def working_in(triga, folder):
    there = Triga(triga.program, folder)
    there.environment = triga.environment
    return there


def parts(folder):
    return sorted((folder / "saved").glob("*.ckpt"))


def contents(folder):
    return {path.name: path.read_bytes() for path in (folder / "saved").iterdir()}


def processes_of(launcher, ranks):
    if ranks == 1:
        return [launcher.pid]
    lists = Path(f"/proc/{launcher.pid}/task").glob("*/children")
    return sorted(int(pid) for path in lists for pid in path.read_text().split())


def stop(triga, *words, action=signal.SIGTERM, victim=0, ranks=1, files=3, delay=0.0):
    """Signals one rank once it has written so many more files. Returns the messages."""
    before = set(parts(triga.folder))
    with triga.start(*words, ranks=ranks) as process:
        try:
            wait_until(
                lambda: len(set(parts(triga.folder)) - before) >= files or process.poll() is not None,
                "a checkpoint is saved",
            )
            time.sleep(delay)
            assert process.poll() is None, process.stderr.read()
            os.kill(processes_of(process, ranks)[victim], action)
            messages = process.communicate(timeout=PATIENCE_SECONDS)[1]
        finally:
            process.terminate()
    assert process.returncode != 0
    assert not list(triga.folder.glob("out.*"))
    return messages


@pytest.fixture(scope="module", name="stopped")
def a_stopped_run(triga, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stopped")
    expected = write_problem(folder)
    messages = stop(working_in(triga, folder), *PRODUCT, "-o", "out.npy", *SLOWLY, *OFTEN)
    assert messages.count("goes on from the checkpoint in saved") == 1
    return folder, expected


@pytest.fixture(name="there")
def a_copy_of_it(triga, stopped, tmp_path):
    shutil.copytree(stopped[0], tmp_path, dirs_exist_ok=True)
    return working_in(triga, tmp_path)


@pytest.mark.parametrize(
    ("output", "flags", "ranks"),
    [
        ("out.npy", CPU, 1),
        ("out.npy", ("--fortran-order", "--memory", "1M"), 3),
        ("out.mtx", ("--tile-size", "16K"), 1),
        ("out.mtx.gz", CPU, 2),
        ("out.tiles", ("--slice-size", 250), 2),
    ],
)
def test_it_goes_on_with_other_ranks_budgets_and_formats(there, stopped, output, flags, ranks):
    result = there.report(*PRODUCT, "-o", output, *flags, ranks=ranks)["result"]
    assert 0 < result["resumed_share"] < 1
    np.testing.assert_array_equal(load(there.folder / output), stopped[1])
    assert not contents(there.folder)


@pytest.mark.parametrize(
    ("seed", "action", "output", "ranks"),
    [
        (1, signal.SIGKILL, "out.npy", (1, 2)),
        (2, signal.SIGKILL, "out.tiles", (3, 1)),
        (3, signal.SIGINT, "out.mtx", (2, 3)),
    ],
)
def test_it_can_be_stopped_again_and_again(triga, tmp_path, seed, action, output, ranks):
    expected = write_problem(tmp_path)
    there, random = working_in(triga, tmp_path), np.random.default_rng(seed)
    command = (*PRODUCT, "-o", output)
    for count in ranks:
        when = {
            "victim": random.integers(count),
            "files": random.integers(2, 6),
            "delay": random.random() / 20,
        }
        messages = stop(there, *command, *SLOWLY, *OFTEN, action=action, ranks=count, **when)
        assert messages.count("goes on from the checkpoint") == (action != signal.SIGKILL)
    assert there.report(*command, *CPU, ranks=2)["result"]["resumed_share"] > 0
    np.testing.assert_array_equal(load(tmp_path / output), expected)
    wait_until(lambda: not list(tmp_path.glob(".triga-*")), "no temporary file is left", seconds=30)


def test_a_signal_saves_sums_that_are_not_finished(triga, tmp_path):
    expected = write_problem(tmp_path, 2, 2, 1_000_000)
    there = working_in(triga, tmp_path)
    command = (*PRODUCT, "-o", "out.npy", *CPU)
    shares = []
    for _ in range(2):
        stop(there, *command, "--tile-size", 32, "--memory", "1M", *OFTEN, files=1, delay=0.1)
        shutil.copytree(tmp_path / "saved", tmp_path / "kept")
        shares.append(there.report(*command)["result"]["resumed_share"])
        np.testing.assert_array_equal(load(tmp_path / "out.npy"), expected)
        (tmp_path / "out.npy").unlink()
        (tmp_path / "kept").replace(tmp_path / "saved")
    assert 0 < shares[0] < shares[1] < 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [(2, 2.5, "alpha is 2, not 2.5"), (-3, 1, "beta is -3, not 1"), (None, "--rows=0:9", "range of rows")]
    + [(f"{name}.npy", "changed.npy", f"content of {name.upper()}") for name in "abc"]
    + [("b.npy", "--transpose-b", "transposing of B")],
)
def test_another_problem_is_refused_and_the_checkpoint_kept(there, old, new, cause):
    words = [new if word == old else word for word in PRODUCT] if old else [*PRODUCT, new]
    if new == "changed.npy":
        matrix = np.load(there.folder / old)
        matrix[-1, -1] += 1
        np.save(there.folder / new, matrix)
    if new == "--transpose-b":
        words.append(save(there.folder / old, np.load(there.folder / old).T))
    before = contents(there.folder)
    assert cause in there.run(*words, "-o", "out.npy", status=2).stderr
    assert contents(there.folder) == before


def test_a_folder_that_another_run_has_is_refused_and_left_alone(there):
    with (there.folder / "saved/.checkpoint.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        before = contents(there.folder)
        assert "another run is using it" in there.run(*PRODUCT, "-o", "out.npy", status=2).stderr
        assert contents(there.folder) == before


@pytest.mark.parametrize("damage", ["cut", "flipped", "all"])
def test_what_is_damaged_is_computed_again(there, stopped, damage):
    largest = max(parts(there.folder), key=lambda path: path.stat().st_size)
    for path in parts(there.folder) if damage == "all" else [largest]:
        content = bytearray(path.read_bytes())
        # The last numbers come right before the table of sections, which begins with the kind.
        content[content.index(b"gemm checkpoint") - 20] ^= 0x10
        path.write_bytes(content if damage == "flipped" else content[:-9])
    run = there.run(*PRODUCT, "-o", "out.npy")
    assert f"{largest.name}: is" in run.stderr
    assert ("was done before" in run.stdout) == (damage != "all")
    np.testing.assert_array_equal(load(there.folder / "out.npy"), stopped[1])
