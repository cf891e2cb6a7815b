"""Runs across two hosts that are joined by TCP."""

import contextlib
import os
import signal
import time

import numpy as np
import pytest

from driver import IS_MPICH, IS_OPEN_MPI_5
from hosts import Hosts, wait_until
from matrices import array_text, assert_product, load, random, save

pytestmark = pytest.mark.skipif(IS_MPICH or IS_OPEN_MPI_5, reason="the hosts are set up for Open MPI 4")

# Each host keeps its own messages, since those of the far one cannot cross a cut link.
LOGGED = ("sh", "-c", 'exec "$0" "$@" 2>>local/log')
IMPATIENT = ("env", "TRIGA_RANK_TIMEOUT=3")
SEDOV = ("hydro", "--example", "sedov", "--zones", 24, "--max-cycles", 150)


@pytest.fixture(name="hosts")
def two_hosts(triga, tmp_path):
    with contextlib.ExitStack() as cleanup:
        yield Hosts(triga, tmp_path, cleanup)


def errors_in(text):
    return [line for line in text.splitlines() if line.startswith("triga: error")]


def assert_same_arrays(path, other):
    with np.load(path) as found, np.load(other) as expected:
        assert found.files == expected.files
        for name in expected.files:
            np.testing.assert_array_equal(found[name], expected[name])


@contextlib.contextmanager
def under_way(hosts, *words, **how):
    """Yields the launcher once the ranks are exchanging data."""
    before = hosts.bytes_sent()
    with hosts.start(*words, **how) as launcher:
        try:
            wait_until(lambda: hosts.bytes_sent() > before + 300_000, "data flows")
            yield launcher
        finally:
            hosts.kill("near")


@pytest.mark.parametrize(
    "command",
    [
        "mdp --example maze --states 900 --discount 0.95 --tile-size 16K",
        "advect --example cone --steps 20",
        "hydro --example sedov --zones 10 --max-cycles 20",
    ],
    ids=lambda command: command.split()[0],
)
def test_two_hosts_give_the_bits_of_one_rank(triga, hosts, tmp_path, command):
    triga.run(*command.split(), "-o", tmp_path / "one.npz")
    report = hosts.report(*command.split(), "-o", "two.npz", ranks=3)
    assert report["bytes_moved"]["network"] > 0
    assert_same_arrays(tmp_path / "two.npz", tmp_path / "one.npz")


def test_two_hosts_multiply_their_own_copies_of_the_inputs(hosts, tmp_path):
    a, b = random(90, 70), random(70, 80)
    for disk in hosts.disks.values():
        save(disk / "a.npy", a)
        save(disk / "b.mtx", b)
    hosts.run("gemm", "local/a.npy", "local/b.mtx", "-o", "c.mtx", ranks=3)
    assert_product(load(tmp_path / "c.mtx"), a, b)


def test_two_hosts_share_a_factor(hosts, tmp_path):
    report = hosts.report("solve", "--example", "convection", "--edge", 16, "-o", "x.npy", ranks=3)
    assert min(report["result"]["factor_nonzeros_by_rank"]) > 0
    np.testing.assert_allclose(np.load(tmp_path / "x.npy"), 1, rtol=1e-12)


@pytest.mark.parametrize("content", [None, array_text(np.diag([1.0, 3.0]))], ids=["missing", "different"])
def test_the_host_with_another_input_is_named(hosts, content):
    save(hosts.disks["near"] / "a.mtx", np.diag([1.0, 2.0]))
    if content:
        (hosts.disks["far"] / "a.mtx").write_text(content)
    (error,) = errors_in(hosts.run("solve", "local/a.mtx", status=2).stderr)
    assert "local/a.mtx" in error
    assert "rank 1 on far" in error


def test_a_cut_link_ends_every_rank_and_the_same_command_finishes(triga, hosts, tmp_path):
    command = (*SEDOV, "-o", "two.npz")
    how = {"ranks": 4, "under": (*IMPATIENT, *LOGGED)}
    with under_way(hosts, *command, **how) as launcher:
        hosts.shell("far", "ip link set wire down")
        wait_until(lambda: not hosts.ranks(), "the ranks have ended", seconds=60)
        for here, there in (("near", "far"), ("far", "near")):
            (error,) = errors_in((hosts.disks[here] / "log").read_text())
            assert f"on {there} has not been heard for 3 s" in error
        # Open MPI's launcher waits for its own helper on the other side.
        hosts.shell("far", "ip link set wire up")
        assert launcher.wait(timeout=120) != 0
    assert not [path for path in tmp_path.iterdir() if path.suffix in (".npz", ".part")]

    hosts.run(*command, **how)
    triga.run(*SEDOV, "-o", tmp_path / "one.npz")
    assert_same_arrays(tmp_path / "two.npz", tmp_path / "one.npz")


def test_a_job_that_is_suspended_beyond_the_timeout_goes_on(hosts):
    with under_way(hosts, *SEDOV, under=IMPATIENT) as launcher:
        ranks = hosts.ranks()
        assert len(ranks) == 2
        for action, pause in ((signal.SIGSTOP, 4), (signal.SIGCONT, 0)):
            for pid in ranks:
                os.kill(pid, action)
            time.sleep(pause)
        assert launcher.wait(timeout=120) == 0, launcher.stderr.read()


def test_a_timeout_that_is_no_number_is_refused(triga):
    run = triga.run(*SEDOV, ranks=2, under=("env", "TRIGA_RANK_TIMEOUT=soon"), status=2)
    assert "TRIGA_RANK_TIMEOUT" in run.stderr
