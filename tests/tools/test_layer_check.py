"""The rules by which tools/lint judges an include."""

from pathlib import PurePosixPath

import pytest

from linters.layers import crowded_folders, objection, violations


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("runtime/task.hpp", "codelets/mdp/sweep.hpp"),
        ("codelets/mdp/sweep.hpp", "../../apps/mdp/model.hpp"),
        ("apps/mdp/solve.cpp", "perfmodels/predict.hpp"),
        ("apps/mdp/solve.cpp", "apps/advect/grid.hpp"),
        ("apps/mdp/solve.cpp", "codelets/advect/flux.hpp"),
        ("apps/formats/npz.cpp", "apps/mdp/model.hpp"),
        ("apps/mdp/solve.cpp", "starpu_mpi.h"),
        ("runtime/comm/ranks.cpp", "starpu_mpi.h"),
        ("runtime/machine/placement.cpp", "mpi.h"),
        ("runtime/engine/engine.cpp", "hwloc.h"),
        ("runtime/models/trials.cpp", "runtime/engine/engine.hpp"),
        ("runtime/io/file.cpp", "runtime/ranks.hpp"),
        ("runtime/options.hpp", "runtime/trace/statistics.hpp"),
        ("runtime/io/file.cpp", "../grid/regrid.hpp"),
        ("apps/sparse/numeric/plan.cpp", "apps/solve/factorisation.hpp"),
        ("tools/cli/commands/main.cpp", "mpi.h"),
        ("codelets/mdp/sweep.cpp", "hwloc/cuda.h"),
        ("tools/cli/commands/main.cpp", "tests/support.hpp"),
    ],
)
def test_an_include_against_the_layers_is_refused(source, header):
    assert objection(PurePosixPath(source), header)


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("runtime/engine/starpu/session.cpp", "starpu.h"),
        ("runtime/comm/watchdog.hpp", "mpi.h"),
        ("runtime/machine/topology.hpp", "hwloc.h"),
        ("runtime/grid/regrid.cpp", "runtime/runtime.hpp"),
        ("runtime/checkpoint.hpp", "runtime/grid/halo_plan.hpp"),
        ("apps/mdp/solve.cpp", "codelets/mdp/sweep.hpp"),
        ("apps/mdp/solve.cpp", "codelets/sparse/product.hpp"),
        ("apps/mdp/readers/drn.cpp", "apps/formats/lines.hpp"),
        ("apps/mdp/solve.cpp", "fmt/format.h"),
        ("tools/cli/commands/main.cpp", "apps/mdp/solve.hpp"),
    ],
)
def test_an_include_along_the_layers_is_allowed(source, header):
    assert objection(PurePosixPath(source), header) is None


@pytest.mark.parametrize("path", ["runtime/helper.hpp", "runtime/runtime.cpp", "runtime/detail/helper.hpp"])
def test_a_runtime_file_outside_the_rooms_is_refused(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).touch()
    assert len(list(violations(path))) == 1


def test_a_folder_may_hold_45_sources():
    sources = [f"apps/mdp/{number}.cpp" for number in range(46)]
    assert not list(crowded_folders(sources[1:]))
    assert list(crowded_folders(sources))
