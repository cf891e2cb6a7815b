"""Ranks of unlike speeds get unlike shares, and no bit of the answer changes."""

import numpy as np
import pytest

from advect_driver import advect
from driver import MPIRUN, strict_json
from mpdata import noise
from unequal_ranks import HOBBLED, forget_models


def slow_and_fast(triga, *arguments):
    """The report of a run whose rank 0 has only PoCL, and whose rank 1 has a core."""
    words = [*arguments, "--json", "--cpus", 1]
    slow = [triga.program, *words[:-2], "--devices", "opencl"]
    launcher = [*MPIRUN, "-n", 1, *slow, ":", "-n", 1]
    return strict_json(triga.run(*words, "--devices", "cpu", under=launcher).stdout)


def same_arrays(first, second):
    with np.load(first) as some, np.load(second) as others:
        return some.files == others.files and all(
            some[name].tobytes() == others[name].tobytes() for name in some
        )


def test_advect_splits_by_the_models_and_evenly_on_request(triga, tmp_path):
    problem = noise((160, 90), "open,periodic", g=True)
    run = ("advect", *problem.save(tmp_path / "in.npz"), "--steps", 6, "--analyse")
    expected, _ = advect(triga, *run[1:])
    forget_models(triga)
    for shares, least, most in (("speed", 0, 0.3), ("even", 0.45, 0.55)):
        report = slow_and_fast(triga, *run, "--shares", shares, "-o", tmp_path / "two.npz")
        assert least < report["analysis"]["workers"][0]["share"] < most
        assert np.load(tmp_path / "two.npz")["psi"].tobytes() == expected["psi"].tobytes()


def test_gemm_splits_by_the_models(triga, tmp_path):
    triga.run("gemm", "--example", 300, "-o", tmp_path / "one.npy")
    forget_models(triga)
    report = slow_and_fast(triga, "gemm", "--example", 300, "-o", tmp_path / "two.npy", "--analyse")
    assert 0 < report["analysis"]["workers"][0]["share"] < 0.4
    np.testing.assert_allclose(np.load(tmp_path / "two.npy"), np.load(tmp_path / "one.npy"), atol=1e-10)


def test_solve_gives_a_slow_rank_little_of_the_factor(triga):
    forget_models(triga)
    result = slow_and_fast(triga, "solve", "--example", "poisson", "--edge", 8, "--tile-size", "2K")["result"]
    slow, fast = result["factor_nonzeros_by_rank"]
    assert slow < fast / 2
    assert result["backward_error"] < 1e-14


@pytest.mark.parametrize(
    "run",
    [
        "advect --example waves --cells 200,150 --boundary open,periodic --steps 1200",
        "hydro --example sedov --zones 16 --mesh ale --max-cycles 40",
        "mdp --example dense --states 500 --horizon 300 --tile-size 256K",
        "mdp --example maze --states 22500 --until goal --minimize --tile-size 128K",
    ],
)
def test_tiles_move_away_from_a_rank_that_is_slower_than_its_models(triga, tmp_path, run):
    triga.run(*run.split(), "-o", tmp_path / "one.npz")
    forget_models(triga)
    words = [*run.split(), "--json", "--devices", "cpu", "--cpus", 1, "-o", tmp_path / "two.npz"]
    launcher = [*MPIRUN, "-n", 1, *HOBBLED, triga.program, *words, ":", "-n", 1]
    assert strict_json(triga.run(*words, under=launcher).stdout)["migrations"] > 0
    assert same_arrays(tmp_path / "one.npz", tmp_path / "two.npz")
