"""Nodes of many cores and several NUMA domains, as hwloc makes them up."""

import re
from collections import Counter

import numpy as np
import pytest

from driver import FOREST, on_topology, strict_json

TWO_DOMAINS = on_topology("package:2 numa:1(memory=8GiB) core:1 pu:1")


def test_a_dry_run_has_the_workers_of_a_run(triga):
    node = on_topology("package:2 group:6 numa:1(memory=16GiB) core:2 pu:2")
    (rank,) = triga.report("devices", "--devices", "cpu", under=node)["result"]["ranks"]
    assert [worker["threads"] for worker in rank["workers"]] == [[2 * at, 2 * at + 1] for at in range(24)]
    assert len(triga.report(*FOREST, "--devices", "cpu", "--dry-run", under=node)["workers"]) == 24


# Starting so many workers on a few cores would take half a minute.
@pytest.mark.parametrize("cores", [384, 2048])
def test_a_large_node_gets_a_worker_on_each_core_or_a_warning(triga, cores):
    node = on_topology(f"package:2 core:{cores // 2} pu:1")
    run = triga.run(*FOREST, "--devices", "cpu", "--dry-run", "--json", under=node)
    refusal = triga.run(*FOREST, "--cpus", 10**6, status=2).stderr
    limit = int(re.search(r"from 1 to (\d+)", refusal)[1])
    assert len(strict_json(run.stdout)["workers"]) == min(cores, limit)
    assert (f"at most {limit} CPU workers on a rank, not {cores}" in run.stderr) == (cores > limit)


def test_more_workers_than_openblas_has_buffers(triga):
    left, right = np.random.default_rng(1).integers(-9, 9, (2, 1100, 1100)).astype(float)
    np.save(triga.folder / "a.npy", left)
    np.save(triga.folder / "b.npy", right)
    flags = ("--devices", "cpu", "--cpus", 160, "--tile-size", "32K", "-v")
    run = triga.run("gemm", "a.npy", "b.npy", "-o", "c.npy", *flags)
    np.testing.assert_array_equal(np.load(triga.folder / "c.npy"), left @ right)
    copies = re.findall(r"loaded copy (\d+) of OpenBLAS, each for (\d+) workers", run.stderr)
    assert int(copies[-1][0]) * int(copies[-1][1]) >= 160
    assert "warning" not in run.stderr.lower()


@pytest.mark.parametrize(
    "command",
    [
        "mdp --example random --states 40000 --horizon 12",
        "gemm --example 512 -o c.npy",
        "advect --example sphere --steps 3",
        "hydro --example sedov --zones 24 --max-cycles 3",
        "poisson --box 32 --method schwarz",
    ],
    ids=lambda command: command.split()[0],
)
def test_each_numa_domain_fetches_its_part_of_the_tiles(triga, command):
    run = triga.run(*command.split(), "--devices", "cpu", "--tile-size", "512K", "-vv", under=TWO_DOMAINS)
    fetched = Counter()
    for worker, size in re.findall(r"worker (\d) fetched (\d+) bytes", run.stderr):
        fetched[worker] += int(size)
    assert min(fetched["0"], fetched["1"]) > fetched.total() / 4
