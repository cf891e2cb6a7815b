"""Under `ulimit -v` or `-d` a run gives its result, or one line and exit 1. It never hangs or aborts."""

import numpy as np
import pytest

from driver import FOREST, PATIENCE_SECONDS

MIB = 2**20


def limited(kind, mebibytes):
    return ("prlimit", f"--{kind}={mebibytes * MIB}")


@pytest.mark.parametrize("kind", ["as", "data"])
def test_workers_take_turns_with_the_blas_buffers_that_fit(triga, tmp_path, kind):
    a = np.random.default_rng(0).integers(-9, 9, (900, 900)).astype(float)
    np.save(tmp_path / "a.npy", a)
    files = (tmp_path / "a.npy", tmp_path / "a.npy", "-o", tmp_path / "c.npy")
    triga.run("gemm", *files, "--cpus", 16, "--tile-size", "128K", under=limited(kind, 800))
    np.testing.assert_array_equal(np.load(tmp_path / "c.npy"), a @ a)


@pytest.mark.parametrize("kind", ["as", "data"])
def test_tiles_beyond_the_limit_stream_from_disk(triga, kind):
    command = ("advect", "--example", "waves", "--cells", "3000,3000", "--steps", 1, "--cpus", 2)
    free, tight = triga.report(*command), triga.report(*command, under=limited(kind, 280))
    assert tight["bytes_moved"]["disk"] > 0
    assert tight["result"]["tracers"] == free["result"]["tracers"]


def test_workers_whose_stacks_do_not_fit(triga):
    under = (*limited("as", 500), f"--stack={8 * MIB}")
    run = triga.run(*FOREST, "--cpus", 100, under=under, status=1)
    (line,) = run.stderr.splitlines()
    assert "starting 100 workers" in line
    assert "ulimit -v 512000" in line


@pytest.mark.parametrize(
    ("command", "limits"),
    [
        ("poisson --box 24 --cpus 2", range(100, 701, 60)),
        ("advect --example waves --cells 1500,1500 --steps 1 -o a.nc --cpus 1", (100, 140, 171, 200, 500)),
        ("hydro --example sedov --zones 64 --max-cycles 1 --cpus 2", (100, 171, 244, 700)),
        ("gemm --example 50 -o c.npy --devices opencl", (300, 400, 500, 1200)),
    ],
)
def test_no_limit_makes_a_run_hang_or_abort(triga, command, limits):
    statuses = []
    for mebibytes in limits:
        with triga.start(*command.split(), under=limited("as", mebibytes)) as run:
            try:
                _, errors = run.communicate(timeout=PATIENCE_SECONDS)
            finally:
                run.kill()
        assert (run.returncode, len(errors.splitlines())) in {(0, 0), (1, 1)}, f"{mebibytes}: {errors}"
        statuses.append(run.returncode)
    assert (statuses[0], statuses[-1]) == (1, 0)
