"""The rules by which tools/lint judges an include."""

from pathlib import PurePosixPath

import pytest

from linters.layers import objection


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
        ("runtime/task.cpp", "starpu.h"),
        ("apps/mdp/solve.cpp", "codelets/mdp/sweep.hpp"),
        ("apps/mdp/solve.cpp", "codelets/sparse/product.hpp"),
        ("apps/mdp/readers/drn.cpp", "apps/formats/lines.hpp"),
        ("apps/mdp/solve.cpp", "fmt/format.h"),
        ("tools/cli/commands/main.cpp", "apps/mdp/solve.hpp"),
    ],
)
def test_an_include_along_the_layers_is_allowed(source, header):
    assert objection(PurePosixPath(source), header) is None
