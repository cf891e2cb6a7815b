"""Plans, and their scripts under a shell and under Slurm."""

import itertools
import subprocess

import pytest

import slurm
from matrices import CPU, assert_product, load, random, save

MIXED = "fast 64G 2000\nmid1 32G 500\nmid2 32G 500\nslow 4G 20\n"
WAYS = ["single", "uniform", "non-uniform", "optimal", "non-uniform-optimal"]
AWKWARD = """it's a "matrix" $(touch x) `y`; *\\ %j\n#é"""


def predict(triga, folder, size, nodes, *flags):
    matrix = folder / "a.mtx"
    matrix.write_text(f"%%MatrixMarket matrix coordinate real general\n{size} {size} 1\n1 1 1\n")
    (folder / "nodes").write_text(nodes)
    arguments = matrix, matrix, "-o", folder / "c.npy", "--nodes", folder / "nodes", *flags, *CPU
    result = triga.report("gemm", "plan", *arguments)["result"]
    assert [result[extent] for extent in "mnk"] == [size] * 3
    return {way["name"]: way for way in result["assignments"]}


def area(job):
    return len(range(*job["rows"])) * len(range(*job["columns"]))


@pytest.mark.parametrize("size", [1, 3, 1001, 50_000])
def test_each_way_covers_the_result_exactly_once(triga, tmp_path, size):
    ways = predict(triga, tmp_path, size, MIXED)
    assert list(ways) == WAYS
    for way in ways.values():
        assert sum(map(area, way["jobs"])) == size**2
        assert all(area(job) > 0 and max(*job["rows"], *job["columns"]) <= size for job in way["jobs"])
        for one, other in itertools.combinations(way["jobs"], 2):
            assert any(
                one[axis][1] <= other[axis][0] or other[axis][1] <= one[axis][0]
                for axis in ("rows", "columns")
            )


def test_faster_nodes_get_more_and_a_slow_one_is_left_out(triga, tmp_path):
    ways = predict(triga, tmp_path, 50_000, MIXED)
    seconds = {name: way["predicted_seconds"] for name, way in ways.items()}
    areas = {name: {job["node"]: area(job) for job in way["jobs"]} for name, way in ways.items()}
    assert list(areas["single"]) == ["fast"]
    assert list(areas["uniform"].values()) == [25_000**2] * 4
    assert areas["non-uniform"]["fast"] > 2 * areas["non-uniform"]["mid1"] > 20 * areas["non-uniform"]["slow"]
    assert "slow" not in areas["optimal"]
    assert seconds["non-uniform-optimal"] == min(seconds.values())
    assert seconds["non-uniform"] < seconds["single"] < seconds["uniform"]
    assert seconds["single"] > 2 * 50_000**3 / 2000e9


def test_a_small_product_takes_few_of_many_nodes(triga, tmp_path):
    nodes = "".join(f"n{index} 32G 100\n" for index in range(64))
    assert 1 < len(predict(triga, tmp_path, 10_000, nodes)["optimal"]["jobs"]) < 16
    assert len(predict(triga, tmp_path, 200_000, nodes)["optimal"]["jobs"]) == 64


@pytest.mark.parametrize(
    "nodes",
    [
        "sep=;\nname;memory;gflops;cores\nn1;1,5G;400,5;\nn2;2G;1200;8\n",
        'name,note,memory,gflops,cores\nn1,"new, ""fast"", 7",1.5G,"400,5"\nn2,,2G,1200,8\n',
        "name\tbought in\tmemory\tgflops\track\tcores\nn1\tMay 2020\t1.5 GB\t400.5\t3\nn2\t\t2G\t1200\t\t8\n",
        "name\tmemory\tgflops\tcores\nn1\t\t1.5G\t400.5\nn2  2G\t1200\t\t8\n",
    ],
    ids=["decimal commas", "quoted commas", "empty cells between tabs", "aligned by hand"],
)
def test_the_form_of_the_nodes_does_not_change_the_plan(triga, tmp_path, nodes):
    def plan(text, jobs):
        ways = predict(triga, tmp_path, 5000, text, "--assign", "uniform", "--jobs", jobs)
        lines = [line for script in sorted(jobs.glob("job*.sh")) for line in script.read_text().splitlines()]
        return ways, [line for line in lines if line.startswith(("#SBATCH --cpus", "#SBATCH --mem"))]

    expected = plan("n1 1.5G 400.5\nn2 2G 1200 8\n", tmp_path / "plain")
    assert "#SBATCH --cpus-per-task=8" in expected[1]
    assert plan(nodes, tmp_path / "other") == expected


@pytest.mark.parametrize("speed", ["1,200", "1.200"])
def test_a_mark_that_may_be_for_thousands_is_refused(triga, tmp_path, speed):
    (tmp_path / "nodes").write_text(f"n1;32G;{speed}\n")
    a = save(tmp_path / "a.npy", random(2, 2))
    run = triga.run("gemm", "plan", a, a, "-o", tmp_path / "c.npy", "--nodes", tmp_path / "nodes", status=2)
    assert f"nodes:1: '{speed}' may have decimals or thousands" in run.stderr


def test_nodes_may_come_from_a_spreadsheet(triga, tmp_path):
    table = (
        'GFLOPS;Name;Memory;Note\r\n2000;"fast";64 GB;new\r\n'
        "500;mid1;32G\r\n;;\r\n500;mid2;32G\r\n20;slow;4GiB\r\n"
    )
    assert predict(triga, tmp_path, 9000, table) == predict(triga, tmp_path, 9000, MIXED)


@pytest.mark.parametrize(
    "line", ["n2 32 100", "n2 32G", "n2 32G -1", "n2 32G nan", "n$2 32G 100", "n2 32G 1 0"]
)
def test_a_bad_node_is_named_by_its_line(triga, tmp_path, line):
    (tmp_path / "nodes").write_text(f"n1 32G 100\n{line}\n")
    a = save(tmp_path / "a.npy", random(2, 2))
    run = triga.run("gemm", "plan", a, a, "-o", tmp_path / "c.npy", "--nodes", tmp_path / "nodes", status=2)
    assert "nodes:2: " in run.stderr


def test_a_flag_before_the_word_plan_is_not_ignored(triga):
    assert "right after 'gemm'" in triga.run("gemm", "--alpha", 2, "plan", status=2).stderr


class Plan:
    """Of 2 A' B - C, with names that a careless script would run."""

    def __init__(self, triga, folder, nodes, jobs, *flags):
        self.a, self.b, self.c = random(40, 61), random(40, 53), random(61, 53)
        self.jobs, self.output = folder / jobs, folder / f"{AWKWARD}.mtx"
        (folder / "nodes").write_text(nodes)
        inputs = save(folder / f"{AWKWARD}a.mtx", self.a), save(folder / f"-{AWKWARD}b.npy", self.b)
        product = (
            "--transpose-a",
            "--alpha",
            2,
            "--beta",
            -1,
            "--c",
            save(folder / f"{AWKWARD}c.coo.mtx", self.c),
        )
        self.arguments = "gemm", "plan", *inputs, *product, "-o", self.output, "--nodes", folder / "nodes"
        triga.run(*self.arguments, "--jobs", self.jobs, "--launch-seconds", 0, *flags, *CPU)

    def assert_done(self):
        assert_product(load(self.output), self.a.T, self.b, 2, -1, self.c)
        assert not (self.jobs / "x").exists()


def shell(script, environment, status=0):
    run = subprocess.run(["sh", script], env=environment, capture_output=True, text=True, check=False)
    assert run.returncode == status, run.stderr
    return run


def test_a_missing_part_is_named_and_can_be_made_alone(triga, tmp_path):
    nodes = "a 1G 30 1 short\nb 1G 20 1\nc 1G 10\n"
    flags = "--batch", "pbs", "--assign", "non-uniform", "--directive=-A lab"
    plan = Plan(triga, tmp_path, nodes, AWKWARD, *flags)
    directives = [
        line for line in (plan.jobs / "job-0.sh").read_text().splitlines() if line.startswith("#PBS")
    ]
    assert {"#PBS -l select=1:mem=1024mb:ncpus=1:host=a", "#PBS -q short", "#PBS -A lab"} <= set(directives)

    for script in ("prepare.sh", "job-2.sh", "job-0.sh"):
        shell(plan.jobs / script, triga.environment)
    message = shell(plan.jobs / "join.sh", triga.environment, status=1).stderr
    assert [f"job-{job}.sh" in message for job in range(3)] == [False, True, False]
    assert not plan.output.exists()
    for script in ("job-1.sh", "join.sh"):
        shell(plan.jobs / script, triga.environment)
    plan.assert_done()
    assert "is not empty" in triga.run(*plan.arguments, "--jobs", plan.jobs, status=2).stderr


def test_pbs_jobs_are_submitted_after_those_they_need(triga, tmp_path):
    plan = Plan(triga, tmp_path, "a 1G 30 1\nb 1G 20 1\n", "jobs", "--batch", "pbs", "--assign", "uniform")
    qsub = tmp_path / "qsub"
    qsub.write_text(
        '#!/bin/sh\necho "$*" >>calls\nfor job; do :; done\nsh "$job" >&2 && echo "${job%.sh}.pbs"\n'
    )
    qsub.chmod(0o755)
    shell(plan.jobs / "submit.sh", triga.environment | {"PATH": f"{tmp_path}:{triga.environment['PATH']}"})
    assert (plan.jobs / "calls").read_text().splitlines() == [
        "prepare.sh",
        "-W depend=afterany:prepare.pbs job-0.sh",
        "-W depend=afterany:prepare.pbs job-1.sh",
        "-W depend=afterany:job-0.pbs:job-1.pbs join.sh",
    ]
    plan.assert_done()


@pytest.mark.skipif(slurm.MISSING, reason=f"not installed: {slurm.MISSING}")
def test_slurm_runs_a_plan(triga, tmp_path):
    nodes = f"{slurm.NODE} 1G 30 1 work\n{slurm.NODE} 1G 20 1\n{slurm.NODE} 512M 10\n"
    plan = Plan(triga, tmp_path, nodes, 'the "jobs" it\'s in', "--assign", "non-uniform")
    with slurm.running(triga.environment) as cluster:
        shell(plan.jobs / "submit.sh", cluster.environment)
        cluster.wait_for_jobs()
        states = cluster.ask("squeue", "--noheader", "--states=all", "--format=%T").split()
        assert states == ["COMPLETED"] * 5, cluster.log()
    plan.assert_done()
