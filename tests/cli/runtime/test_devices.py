"""`triga devices`, and the workers that the common flags ask for."""

import pytest

from driver import FOREST


def workers(report):
    return [(worker["rank"], worker["kind"]) for worker in report["workers"]]


def test_the_listing_names_the_workers_and_their_memory(triga):
    listing = triga.run("devices", "--devices", "cpu,opencl").stdout.lower()
    for word in ("core", "cpu", "opencl", "memory"):
        assert word in listing


def test_the_listing_says_which_rank_gets_which_worker(triga):
    report = triga.report("devices", "--devices", "cpu", "--cpus", 1, ranks=2)
    assert (report["command"], report["ranks"]) == ("devices", 2)
    assert workers(report) == [(0, "cpu"), (1, "cpu")]


@pytest.mark.parametrize("count", [1, 2])
def test_cpus_sets_the_number_of_workers(triga, count):
    assert workers(triga.report(*FOREST, "--devices", "cpu", "--cpus", count)) == [(0, "cpu")] * count


def test_auto_leaves_the_cores_to_the_cpu_workers_rather_than_to_pocl(triga):
    only_pocl = ("env", "OCL_ICD_VENDORS=pocl.icd", "CUDA_VISIBLE_DEVICES=")
    assert {kind for _, kind in workers(triga.report(*FOREST, under=only_pocl))} == {"cpu"}


def test_a_starpu_variable_that_the_user_sets_wins_over_the_default(triga):
    assert triga.report(*FOREST, under=("env", "STARPU_SCHED=prio"))["scheduler"] == "prio"


def test_what_is_learned_about_the_machine_is_kept_in_triga_home(triga, tmp_path):
    triga.run(*FOREST, under=("env", f"TRIGA_HOME={tmp_path}/triga", f"HOME={tmp_path}"))
    assert any(path.is_file() for path in (tmp_path / "triga").rglob("*"))
    assert not (tmp_path / ".starpu").exists()


def test_a_home_that_cannot_be_written_costs_only_a_warning(triga, tmp_path):
    (tmp_path / "starpu").touch()
    assert "TRIGA_HOME" in triga.run(*FOREST, under=("env", f"TRIGA_HOME={tmp_path}")).stderr


def test_every_scheduler_on_offer_gives_the_same_answer(triga):
    offered = (
        triga.run(*FOREST, "--sched", "pheft", status=2).stderr.split("there are: ")[1].strip().split(", ")
    )
    assert {"eager", "lws", "dmda", "dmdas", "heteroprio"} <= set(offered)
    problem = (*FOREST, "--tile-size", "1K", "--devices", "cpu,opencl")
    assert len({triga.report(*problem, "--sched", name)["result"]["initial_value"] for name in offered}) == 1


def test_a_tile_above_the_largest_buffer_of_opencl_is_refused(triga):
    # With 1 GiB, PoCL allows buffers of 256 MiB.
    small_pocl = ("env", "OCL_ICD_VENDORS=pocl.icd", "POCL_MEMORY_LIMIT=1")
    problem = ("mdp", "--example", "dense", "--states", 3000, "--actions", 4, "--horizon", 1)
    failure = triga.run(*problem, "--tile-size", "1G", "--devices", "opencl", under=small_pocl, status=2)
    assert "takes no buffer above 256" in failure.stderr
