"""Values and policy do not depend on devices, scheduler, tile size or ranks."""

import functools

import pytest

import models

OBJECTIVES = {
    "horizon": "--horizon 7",
    "value": "--discount 0.7 --method value",
    "policy": "--discount 0.9 --method policy",
    "reach": "--reach goal",
    "until": "--until end --minimize",
}
PROBLEMS = {
    f"{layout}-{name}": f"{layout}.npz {objective}"
    for layout in ("dense", "sparse")
    for name, objective in OBJECTIVES.items()
} | {
    "loops-reach": "loops.drn --reach goal --tolerance 1e-3",
    "maze-until": "--example maze --states 225 --until goal --minimize",
}
BASELINE = "--devices cpu --cpus 1 --sched eager --tile-size 1G"
SETTINGS = [
    (1, "--devices cpu --sched eager --tile-size 4K"),
    (1, "--devices cpu --sched lws --tile-size 10K"),
    (1, "--devices cpu --sched dmdas --tile-size 24K"),
    (1, "--devices opencl --tile-size 24K"),
    (1, "--devices cpu,opencl --sched eager --tile-size 10K"),
    (1, "--devices cpu,opencl --sched lws --tile-size 10K"),
    (1, "--devices cpu,opencl --sched dmdas --tile-size 10K"),
    (2, "--devices cpu,opencl --tile-size 24K"),
    (3, "--devices cpu --sched lws --tile-size 4K"),
    (4, "--devices cpu --sched dmdas --tile-size 10K"),
    (4, "--devices cpu --tile-size 1G"),  # more ranks than tiles
]


@pytest.fixture(scope="module")
def baseline(triga):
    # No size is a multiple of a vector's or a warp's width.
    models.absorbing(75).write_dense(triga.folder / "dense.npz")
    models.absorbing(301, most_successors=45).write_sparse(triga.folder / "sparse.npz")
    models.with_end_components(seed=4, states=150, leak=1).write_drn(triga.folder / "loops.drn")
    return functools.cache(lambda problem: triga.solve(*PROBLEMS[problem].split(), *BASELINE.split()))


@pytest.mark.parametrize(("ranks", "setting"), SETTINGS)
@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_answer_has_the_same_bits_anywhere(triga, baseline, problem, ranks, setting):
    expected = baseline(problem)
    solution = triga.solve(*PROBLEMS[problem].split(), *setting.split(), ranks=ranks)
    assert solution.report["ranks"] == ranks
    solution.assert_same_bits_as(expected)
    for field in ("iterations", "error_bound", "initial_value"):
        assert solution.result[field] == expected.result[field]


@pytest.mark.parametrize("method", ["value", "policy"])
def test_padded_copies_of_short_rows_change_no_bit(triga, method):
    problem = (
        "--example",
        "maze",
        "--states",
        5003,
        "--discount",
        0.99,
        "--method",
        method,
        "--devices",
        "cpu",
    )
    # A small budget leaves no room for the copies.
    triga.solve(*problem).assert_same_bits_as(triga.solve(*problem, "--memory", "64M"))


@pytest.mark.parametrize(
    "objective",
    [
        "--horizon 301",
        "--reach goal --horizon 45",
        "--discount 0.95 --method value",
        "--discount 0.999 --method policy",
        "--discount 0.9 --tolerance 1e-14",
    ],
)
def test_several_sweeps_in_a_task_change_no_bit(triga, objective):
    problem = ("--example", "maze", "--states", 5003, *objective.split())
    # Beside an accelerator, a task takes one sweep of one tile.
    expected = triga.solve(*problem, "--devices", "opencl")
    for ranks, tile in ((1, "1G"), (1, "300K"), (1, "70K"), (2, "100K")):
        solution = triga.solve(*problem, "--devices", "cpu", "--tile-size", tile, ranks=ranks)
        solution.assert_same_bits_as(expected)
        for field in ("iterations", "sweeps", "error_bound"):
            assert solution.result[field] == expected.result[field]


MANY_TASKS = ("--example", "dense", "--states", 600, "--horizon", 50, "--tile-size", "256K")


def test_both_kinds_of_device_work_in_a_mixed_run(triga):
    solution = triga.solve(*MANY_TASKS, "--devices", "cpu,opencl", "--sched", "eager")
    assert solution.tasks(kind="cpu") > 0
    assert solution.tasks(kind="opencl") > 0
    assert solution.report["bytes_moved"]["device"] > 0
    solution.assert_same_bits_as(triga.solve(*MANY_TASKS, "--devices", "cpu"))


def test_every_rank_works_and_generates_its_part_of_the_same_example(triga):
    solution = triga.solve(*MANY_TASKS, "--devices", "cpu", ranks=3)
    assert all(solution.tasks(rank=rank) > 0 for rank in range(3))
    assert solution.report["bytes_moved"]["network"] > 0
    solution.assert_same_bits_as(triga.solve(*MANY_TASKS, "--devices", "cpu"))
