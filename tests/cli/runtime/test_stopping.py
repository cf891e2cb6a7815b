"""Signals end a run cleanly, and after any of them the same command finishes the job."""

import contextlib
import os
import random
import re
import signal
import sys
from pathlib import Path

import pytest

from checkpoints import answer, listing, manifests, rank_processes, running, wait_for
from driver import IS_OPEN_MPI_5, PATIENCE_SECONDS, eventually

WAVES = ("advect", "--example", "waves", "--cells", "200,150", "--steps")
TUBE = ("hydro", "--example", "sod", "--zones", "20000,1,1", "--max-cycles")
ENDLESS_MDP = ("mdp", "--example", "forest", "--horizon", 1e12)


def has_worked(pid, seconds):
    """By its processor time, which a busy machine does not change."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) >= seconds * os.sysconf("SC_CLK_TCK")


def errors_of(process, has_finished=lambda: False):
    stdout, stderr = process.communicate(timeout=PATIENCE_SECONDS)
    assert stdout == "" or "mpirun" in process.args or has_finished()
    return re.findall("triga: (?:error|warning): (.*)", stderr)


@pytest.mark.parametrize(
    ("words", "ranks", "target", "sent"),
    [
        (WAVES, 1, 0, signal.SIGINT),
        (TUBE, 1, 0, signal.SIGTERM),
        (WAVES, 3, 2, signal.SIGTERM),
        (TUBE, 2, 0, signal.SIGUSR1),
        (WAVES, 2, "launcher", signal.SIGTERM),
    ],
)
def test_a_signal_saves_the_run(triga, tmp_path, words, ranks, target, sent):
    if target == "launcher" and IS_OPEN_MPI_5:
        pytest.skip("this launcher kills its ranks after a quarter of a second, and drops their messages")
    folder = tmp_path / "checkpoint"
    kept = ("--checkpoint", folder, "--checkpoint-every", 0.2)
    with pytest.MonkeyPatch.context() as patch:
        # A second may be too little on a busy machine.
        patch.setitem(
            triga.environment, "OMPI_MCA_odls_base_sigkill_timeout", "4" if target == "launcher" else "1"
        )
        with running(triga, *words, 1e9, *kept, "-o", tmp_path / "out.npz", ranks=ranks) as process:
            assert wait_for(lambda: manifests(folder), process)
            os.kill(process.pid if target == "launcher" else rank_processes(process)[target], sent)
            (message,) = errors_of(process)
    assert process.returncode == 128 + sent if ranks == 1 else process.returncode != 0
    position = int(re.fullmatch(rf"interrupted at \w+ (\d+); .* {re.escape(str(folder))}", message)[1])
    assert listing(tmp_path) == {"checkpoint"}
    assert not [name for name in listing(folder) if name.startswith(".")]
    expected, _ = answer(triga, [*words, position + 3], tmp_path / "plain/out.npz")
    assert answer(triga, [*words, position + 3, *kept], tmp_path / "again/out.npz") == (expected, position)


def test_mdp_goes_on_from_the_sweep_at_which_it_was_stopped(triga, tmp_path):
    stops = []
    for _ in range(2):
        before = manifests(tmp_path)
        with running(
            triga, *ENDLESS_MDP, "--checkpoint", tmp_path, "--checkpoint-every", 0.05, "-v"
        ) as process:
            assert wait_for(lambda: manifests(tmp_path) != before, process)  # noqa: B023
            process.terminate()
            log = process.communicate(timeout=PATIENCE_SECONDS)[1]
        assert not stops or f"going on from the checkpoint at sweep {stops[0]}\n" in log
        stops.append(int(re.search(r"interrupted at sweep (\d+)", log)[1]))
    assert stops[0] < stops[1]


@pytest.mark.parametrize(
    ("words", "ranks"),
    [
        ((*ENDLESS_MDP, "-o", "out.npz"), 1),
        (("mdp", "--example", "maze", "--states", 9e6, "--until", "goal", "--minimize"), 1),
        ((*WAVES, 1e9, "--snapshot-every", 200, "-o", "out.nc"), 1),
        ((*WAVES, 1e9, "--snapshot-every", 1e8, "-o", "out.nc", "--shares", "even"), 2),
        ((*TUBE, 1e9, "-o", "out.vtu"), 1),
        (("poisson", "--box", 90, "-o", "out.vtu"), 1),
    ],
)
def test_a_signal_ends_a_run_without_checkpoints_and_leaves_nothing(triga, tmp_path, words, ranks):
    words = [tmp_path / word if str(word).startswith("out.") else word for word in words]
    with running(triga, *words, ranks=ranks) as process:
        assert wait_for(lambda: listing(tmp_path) if ranks > 1 else has_worked(process.pid, 0.3), process)
        os.kill(rank_processes(process)[-1], signal.SIGINT)
        assert errors_of(process) == ["interrupted"]
    assert process.returncode in ((130,) if ranks == 1 else (130, 143))
    assert not listing(tmp_path)


def test_a_second_signal_ends_a_run_that_cannot_save(triga, tmp_path):
    with running(
        triga, *ENDLESS_MDP, "--checkpoint", tmp_path, "--checkpoint-every", 0.1, ranks=2
    ) as process:
        assert wait_for(lambda: manifests(tmp_path), process)
        first, second = rank_processes(process)
        os.kill(second, signal.SIGSTOP)

        def has_ended():
            with contextlib.suppress(ProcessLookupError):
                os.kill(first, signal.SIGINT)
                return False
            return True

        wait_for(has_ended, process)
        assert errors_of(process)[0] == "interrupted again, so ended at once"
    assert process.returncode != 0


# Has the kernel kill the command at the moment at which it makes something in a folder.
KILL_AT_CREATION = """
import fcntl, os, signal, sys
folder = os.open(sys.argv[1], os.O_RDONLY)
os.set_inheritable(folder, True)
fcntl.fcntl(folder, fcntl.F_SETSIG, signal.SIGKILL)
try:
    fcntl.fcntl(folder, fcntl.F_NOTIFY, fcntl.DN_CREATE)
except OSError:
    sys.exit(77)
os.execv(sys.argv[2], sys.argv[2:])
"""


@pytest.mark.parametrize(
    "run",
    [
        "mdp --example forest --discount 0.9 -o {}/out.csv",
        "mdp --example random --states 50000 --horizon 2 --devices cpu --memory 8M --scratch {}",
        "gemm --example 100 -o {}/out.tiles",
    ],
)
def test_a_kill_as_the_first_temporary_file_appears_leaves_nothing(triga, tmp_path, run):
    words = [word.format(tmp_path) for word in run.split()]
    with running(triga, *words, under=(sys.executable, "-c", KILL_AT_CREATION, tmp_path)) as process:
        process.communicate(timeout=PATIENCE_SECONDS)
    if process.returncode == 77:
        pytest.skip("this kernel has no dnotify")
    assert process.returncode == -signal.SIGKILL
    assert eventually(lambda: not listing(tmp_path), seconds=10)


KILLED = {
    "mdp": ("mdp --example maze --states 10000 --until goal --minimize", "out.csv"),
    "advect": ("advect --example waves --cells 300,200 --steps 300 --snapshot-every 70", "out.nc"),
    "hydro": ("hydro --example sod --zones 150,4,4 --mesh ale", "out.pvd"),
}


@pytest.mark.parametrize(
    ("solver", "ranks"), [("mdp", 1), ("advect", 1), ("hydro", 1), ("mdp", 3), ("advect", 2)]
)
def test_the_same_command_finishes_the_job_after_kills_at_seeded_points(triga, tmp_path, solver, ranks):
    chance = random.Random(f"{solver} {ranks} {os.environ.get('TRIGA_SEED', 0)}")
    words, name = KILLED[solver][0].split(), KILLED[solver][1]
    expected, _ = answer(triga, words, tmp_path / "plain" / name)
    folder, output = tmp_path / "checkpoint", tmp_path / "killed" / name
    output.parent.mkdir()
    words += ["--checkpoint", folder, "--checkpoint-every", 0.005]

    def kill_after(files, process):
        """A point is the moment at which so many new names have appeared, so it is always beside a write."""
        seen = listing(folder) | listing(output.parent)
        enough = len(seen) + files

        def is_there():
            seen.update(listing(folder), listing(output.parent))
            return len(seen) >= enough

        with contextlib.suppress(OSError, LookupError, TypeError):  # It may have finished meanwhile.
            if wait_for(is_there, process):
                os.kill(chance.choice(rank_processes(process)), signal.SIGKILL)

    def has_finished():
        """A run that outpaces its kill prints its summary, but only once all its output is there."""
        return listing(output.parent) >= expected[1].keys()

    statuses = []
    for _ in range(8 if ranks == 1 else 2):
        with running(triga, *words, "-o", output, ranks=ranks) as process:
            kill_after(chance.randint(2, 12 * ranks), process)
            errors = errors_of(process, has_finished)
            assert not [line for line in errors if "damaged" in line or "falling back" in line]
        statuses.append(process.returncode)
        # A series names only the parts that it has so far.
        for file in listing(output.parent) & expected[1].keys() - {"out.pvd"}:
            assert (output.parent / file).read_bytes() == expected[1][file]
    assert any(statuses)
    (result, files), _ = answer(triga, words, output)
    assert result == expected[0]
    assert files == expected[1]
    assert not [name for name in listing(folder) if name.startswith(".")]
    assert len(manifests(folder)) <= 2
