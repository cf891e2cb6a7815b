"""Starting under mpirun and srun: who joins whom, and which cores and memory each task takes."""

import os
import shutil

import pytest

import slurm
from driver import FOREST, IS_MPICH, MPIRUN, Triga, needs_open_mpi, on_topology

MIB = 2**20
SIXTEEN_CORES = on_topology("package:2 numa:1(memory=32GiB) core:8 pu:1")
# The last command keeps the shell from replacing itself with the program.
SCRIPT = ("sh", "-c", '"$0" "$@"; true')
TWICE = ("sh", "-c", '"$0" "$@" && "$0" "$@"')
THREADS = sorted(os.sched_getaffinity(0))
needs_two_cores = pytest.mark.skipif(
    len(THREADS) != os.cpu_count() or len(THREADS) < 2, reason="this needs a whole machine of several cores"
)


def shares(triga, *under):
    """Of each rank of each run: its workers, their hardware threads, and its memory in MiB."""
    return [
        (
            len(workers),
            sorted({at for each in workers for at in each["threads"]}),
            rank["memory_budget"] / MIB,
        )
        for report in triga.reports("devices", "--devices", "cpu", under=under)
        for rank in report["result"]["ranks"]
        for workers in [rank["workers"]]
    ]


def threads(triga, *under):
    return sorted(taken for _, taken, _ in shares(triga, *under))


def ranks_of_runs(triga, *under):
    reports = triga.reports(*FOREST, "--cpus", 1, under=under)
    assert all(report["result"]["converged"] for report in reports)
    return [report["ranks"] for report in reports]


def assert_refused(triga, *under):
    run = triga.run(*FOREST, "-o", "refused.csv", under=under, status=2)
    (line, *_) = (line for line in run.stderr.splitlines() if "triga: error" in line)
    assert "started 2 processes" in line
    assert "TRIGA_MPI=off" in line
    assert not (triga.folder / "refused.csv").exists()
    return line


@needs_two_cores
@pytest.mark.parametrize(
    "words",
    [(), SCRIPT, pytest.param(("--map-by", "ppr:1:node"), marks=needs_open_mpi)],
    ids=["direct", "script", "mapped"],
)
def test_a_default_binding_is_widened(triga, words):
    assert threads(triga, "mpirun", "-n", 1, *words) == [THREADS]


@needs_open_mpi
def test_a_late_rank_is_awaited_if_mpirun_is_a_script(triga, tmp_path):
    (tmp_path / "launcher").symlink_to(shutil.which("mpirun"))
    shutil.copy(shutil.which("sh"), tmp_path / "mpirun")
    script = (tmp_path / "mpirun", "-c", '"$0" "$@"; exit $?', tmp_path / "launcher", *MPIRUN[1:], "-n", 2)
    late = ("sh", "-c", '[ $OMPI_COMM_WORLD_RANK = 0 ] || sleep 5; exec "$0" "$@"')
    assert ranks_of_runs(triga, *script, *late) == [2]


@needs_two_cores
def test_two_ranks_behind_a_script_halve_the_node(triga):
    first, second = threads(triga, *MPIRUN, "-n", 2, *SCRIPT)
    assert sorted(first + second) == THREADS


@needs_two_cores
@pytest.mark.parametrize(
    ("words", "thread"),
    [
        (("mpirun", "-n", 1, "--bind-to", "hwthread"), 0),
        (("mpirun", "-n", 1, "--bind-to", "hwthread", *SCRIPT), 0),
        (("mpirun", "-n", 1, "taskset", "-c", 0), 0),
        (("mpirun", "-n", 1, "sh", "-c", 'exec $BINDER -c 1 "$0" "$@"'), 1),
        (("taskset", "-c", 1, "mpirun", "-n", 1), 1),
    ],
    ids=["flag", "flag-and-script", "taskset", "script-that-binds", "around-mpirun"],
)
def test_the_users_binding_is_kept(triga, words, thread):
    assert threads(triga, "env", "BINDER=taskset", *words) == [[thread]]


def test_a_script_of_one_task_runs_it_twice(triga):
    assert ranks_of_runs(triga, "mpirun", "-n", 1, *TWICE) == [1, 1]


@needs_two_cores
def test_lone_runs_share_out_the_node(triga):
    ((_, _, whole),) = shares(triga)
    found = shares(triga, "env", "TRIGA_MPI=off", *MPIRUN, "-n", 2, *TWICE)
    first, same, second, also = sorted(taken for _, taken, _ in found)
    assert (first, second) == (same, also)
    assert sorted(first + second) == THREADS
    assert [memory for _, _, memory in found] == pytest.approx([whole / 2] * 4)


def test_the_switch_takes_no_other_word(triga):
    assert (
        "TRIGA_MPI must be auto or off" in triga.run(*FOREST, under=("env", "TRIGA_MPI=0"), status=2).stderr
    )


def test_another_mpis_launcher_is_refused(triga):
    launcher = ("mpirun.openmpi", "--oversubscribe") if IS_MPICH else ("mpiexec.mpich",)
    if not shutil.which(launcher[0]):
        # All that Open MPI would see of MPICH's launcher.
        launcher, words = ("env",), ("PMI_RANK=0", "PMI_SIZE=2", "MPI_LOCALNRANKS=2")
    else:
        words = ("-n", 2)
    assert ("MPICH" if IS_MPICH else "Open MPI v") in assert_refused(triga, *launcher, *words)


@needs_open_mpi
def test_a_world_that_is_smaller_than_the_job_is_refused(triga):
    assert_refused(triga, "env", "OMPI_COMM_WORLD_SIZE=2")


@pytest.mark.parametrize(
    ("settings", "workers", "mebibytes"),
    [
        ("CPUS_PER_TASK=3 MEM_PER_NODE=1000", 3, 1000),
        ("CPUS_PER_TASK=3 CPUS_ON_NODE=6 MEM_PER_CPU=100", 6, 600),
        ("CPUS_ON_NODE=64 MEM_PER_NODE=0", 16, 65536),
        ("CPUS_ON_NODE=4 MEM_PER_GPU=500 GPUS_ON_NODE=3", 4, 1500),
        ("CPUS_ON_NODE=x MEM_PER_NODE=-5 STEP_NUM_TASKS=1 STEP_TASKS_PER_NODE=(x", 16, 65536),
        # The second of three tasks on the third node.
        (
            "STEP_NUM_TASKS=7 STEP_TASKS_PER_NODE=2(x2),3 NODEID=2 LOCALID=1 CPUS_ON_NODE=8 MEM_PER_NODE=900",
            3,
            300,
        ),
    ],
)
def test_a_run_takes_what_slurm_has_granted(triga, settings, workers, mebibytes):
    variables = (f"SLURM_{setting}" for setting in settings.split())
    ((count, _, memory),) = shares(triga, *SIXTEEN_CORES, "TRIGA_MPI=off", *variables)
    assert (count, memory) == (workers, pytest.approx(0.8 * mebibytes))


@pytest.fixture(scope="module")
def cluster(triga):
    if slurm.MISSING:
        pytest.skip(f"not installed: {slurm.MISSING}")
    with slurm.running(triga.environment) as running:
        if not running.offers(slurm.PROTOCOL):
            pytest.skip(f"this Slurm has no {slurm.PROTOCOL}")
        driver = Triga(triga.program, triga.folder)
        driver.environment = running.environment
        yield driver


SRUN = ("srun", f"--mpi={slurm.PROTOCOL}", "--mem=1000M")


def test_srun_gives_the_answer_of_one_rank(cluster):
    problem = ("--example", "forest", "--states", 3000, "--discount", 0.9, "--tile-size", "8K")
    solution = cluster.solve(*problem, under=(*SRUN, "-n", 2))
    assert solution.report["ranks"] == 2
    assert solution.tasks(rank=1) > 0
    solution.assert_same_bits_as(cluster.solve(*problem))


@pytest.mark.parametrize("mode", ["auto", "off"])
@pytest.mark.parametrize(("flags", "workers"), [(("-n", 2, "-c", 2), [2, 2]), (("-n", 1, "-c", 1), [1])])
def test_the_tasks_of_srun_share_out_the_step(cluster, flags, workers, mode):
    found = shares(cluster, *SRUN, *flags, *SIXTEEN_CORES, f"TRIGA_MPI={mode}")
    assert [count for count, _, _ in found] == workers
    assert sorted(at for _, taken, _ in found for at in taken) == list(range(16))
    assert sum(memory for _, _, memory in found) == pytest.approx(800)


def test_the_ranks_of_mpirun_share_out_the_allocation(cluster):
    allocate = ("salloc", "--quiet", "-n", 3, "--mem-per-cpu=200M")
    found = shares(cluster, *allocate, "mpirun", "-n", 2, *SIXTEEN_CORES)
    assert sorted(count for count, _, _ in found) == [1, 2]
    assert [memory for _, _, memory in found] == pytest.approx([240, 240])


@pytest.mark.parametrize("protocol", ["none", slurm.FOREIGN_PROTOCOL])
def test_srun_with_a_protocol_that_the_mpi_lacks(cluster, protocol):
    line = assert_refused(cluster, "srun", f"--mpi={protocol}", "-n", 2)
    assert f"--mpi={slurm.PROTOCOL}" in line


@pytest.mark.parametrize("protocol", ["pmix", "pmi2"])
def test_a_script_of_one_srun_task_runs_it_twice(cluster, protocol):
    assert ranks_of_runs(cluster, "srun", f"--mpi={protocol}", "-n", 1, *TWICE) == [1, 1]


def test_a_task_that_never_joins_ends_the_wait(cluster):
    only_first = ("sh", "-c", '[ $SLURM_PROCID = 1 ] || exec "$0" "$@"')
    assert "1 ended without joining" in assert_refused(cluster, *SRUN, "-n", 2, *only_first)
