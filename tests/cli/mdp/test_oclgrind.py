"""Oclgrind sees the races and stray accesses in OpenCL kernels that PoCL hides."""

import shutil

import pytest

import models

pytestmark = pytest.mark.skipif(not shutil.which("oclgrind"), reason="oclgrind is not installed")


@pytest.mark.parametrize("layout", ["dense", "sparse"])
@pytest.mark.parametrize(
    "objective", ["--horizon 2", "--discount 0.5 --method policy", "--reach goal", "--until end --minimize"]
)
def test_the_kernels_have_no_race_and_stay_in_bounds(triga, tmp_path, layout, objective):
    path, log = tmp_path / "model.npz", tmp_path / "oclgrind.log"
    if layout == "dense":
        models.absorbing(35, actions=2).write_dense(path)
    else:
        models.absorbing(70, most_successors=6, actions=2).write_sparse(path)
    problem = (path, *objective.split(), "--tolerance", 0.01, "--tile-size", "4K")

    solution = triga.solve(*problem, "--devices", "opencl", under=("oclgrind", "--data-races", "--log", log))

    assert log.read_text() == ""
    assert any("Oclgrind" in worker["name"] and worker["tasks"] for worker in solution.report["workers"])
    solution.assert_same_bits_as(triga.solve(*problem, "--devices", "cpu"))


def test_a_device_whose_work_groups_cannot_hold_a_team_gives_the_same_bits(triga):
    problem = ("--example", "dense", "--states", 40, "--horizon", 2)
    narrow = triga.solve(*problem, "--devices", "opencl", under=("oclgrind", "--max-wgsize", 16))
    narrow.assert_same_bits_as(triga.solve(*problem, "--devices", "cpu"))
