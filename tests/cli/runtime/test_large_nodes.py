"""Nodes of many cores and several NUMA domains, as hwloc makes them up."""

import re
from collections import Counter

import numpy as np
import pytest

from driver import FOREST, on_topology, strict_json

LARGE = on_topology("package:2 group:8 numa:1(memory=16GiB) core:24 pu:2")
TWO_DOMAINS = on_topology("package:2 numa:1(memory=8GiB) core:1 pu:1")


def test_a_dry_run_has_the_workers_of_a_run(triga):
    listing = triga.run("devices", "--devices", "cpu", "--json", under=LARGE)
    (rank,) = strict_json(listing.stdout)["result"]["ranks"]
    cores = [tuple(worker["threads"]) for worker in rank["workers"]]
    assert len(triga.report(*FOREST, "--devices", "cpu", "--dry-run", under=LARGE)["workers"]) == len(cores)
    # Someone else's StarPU may have a lower limit.
    if limit := re.search(r"at most (\d+) CPU workers on a rank, not 384", listing.stderr):
        assert len(cores) == int(limit[1])
    else:
        assert cores == [(2 * core, 2 * core + 1) for core in range(384)]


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
