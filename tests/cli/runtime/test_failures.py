"""Whatever goes wrong, and on whichever rank, every solver ends with one message and no output."""

import contextlib
import glob
import random
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from driver import FOREST, PATIENCE_SECONDS, RANK, ROOT, Triga, eventually
from hosts import require
from matrices import save

# Each makes over 100 KB of output.
SMALL = {
    "mdp": "mdp --example random --states 20000 --horizon 1 -o out.npz",
    "gemm": "gemm --example 200 -o out.mtx",
    "advect": "advect --example waves --cells 200,200 --steps 2 -o out.npz",
    "solve": "solve --example poisson --edge 24 -o out.npy",
    "poisson": "poisson --box 12 -o out.vtu",
    "hydro": "hydro --example sedov --zones 14 --max-cycles 2 -o out.npz",
}
# These would outlast the test.
ENDLESS = {
    "mdp": "mdp --example random --states 100000 --horizon 100000000 -o out.npz",
    "gemm": "gemm --example 3000 --tile-size 128 -o out.npy",
    "advect": "advect --example waves --cells 200,200 --steps 1000000000 -o out.npz",
    "solve": "solve --example convection --edge 90 --tile-size 2K -o out.npy",
    "hydro": "hydro --example sedov --zones 100 -o out.npz",
}
HUGE = {
    "mdp": "mdp --example dense --states 2000000 --discount 0.9",
    "gemm": "gemm --example 100000000 -o out.npy",
    "advect": "advect --example waves --cells 30000,30000,3000 --steps 1",
    "solve": "solve --example poisson --edge 400",
    "poisson": "poisson --box 440",
    "hydro": "hydro --example sedov --zones 1200",
}


@pytest.fixture(name="here")
def in_an_empty_folder(triga, tmp_path):
    here = Triga(triga.program, tmp_path)
    here.environment = triga.environment
    return here


@pytest.fixture(name="small_disk")
def a_small_disk(tmp_path, request):
    """The words that run a program with a disk of 64 KiB at `small`, and the way to see it from here."""
    (tmp_path / "small").mkdir()
    mount = f"mount -t tmpfs -o size={getattr(request, 'param', '64k')} tmpfs {tmp_path / 'small'}"
    require("unshare", "-m", "sh", "-c", mount)
    command = ["unshare", "-m", "sh", "-c", f"{mount} && echo up && exec cat"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as keeper:
        assert keeper.stdout.readline() == b"up\n"
        yield ("nsenter", f"--target={keeper.pid}", "--mount", "--wd"), Path(f"/proc/{keeper.pid}/cwd/small")


def the_error(here, command, **how):
    run = here.run(*command.split(), **how)
    (error,) = (line for line in run.stderr.splitlines() if line.startswith("triga: error"))
    assert "Time" not in run.stdout
    assert not [*here.folder.rglob("out.*"), *here.folder.rglob(".*.part")]
    return error


def on_some_ranks(cases):
    """Each case on one rank, and on two or three."""
    return [(case, ranks) for index, case in enumerate(cases) for ranks in (1, 2 + index % 2)]


@pytest.mark.parametrize(
    ("command", "ranks"),
    on_some_ranks(command.replace("-o ", "-o small/") for command in SMALL.values())
    + on_some_ranks([f"{SMALL['solve']} --save-factors small/factors", f"{SMALL['gemm']} --checkpoint small"])
    + [(f"{SMALL[name]} --memory 2M --scratch small", 1) for name in ("mdp", "gemm", "solve", "hydro")]
    + [(f"{SMALL['advect']} --cells 600,600 --memory 4M --scratch small".replace(" --cells 200,200", ""), 2)],
)
def test_a_full_disk(here, small_disk, command, ranks):
    under, disk = small_disk
    error = the_error(here, command, ranks=ranks, under=under, status=1)
    assert "small" in error
    assert "space" in error.lower() or "free" in error
    assert not list(disk.iterdir())


SAMPLER = random.Random(1)


def fill(disk):
    with contextlib.suppress(OSError), (disk / "filler").open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def tiles_on(disk):
    # Path.glob would raise if the run removed its folder meanwhile.
    return [disk / name for name in glob.glob("*/tile-*", root_dir=disk)]  # noqa: PTH207


def take_all_space(disk):
    """That of the tiles too, as a file system that copies on write would."""
    # Others each time, since any twenty might all be winds, which are never written again.
    tiles = tiles_on(disk)
    for tile in SAMPLER.sample(tiles, min(20, len(tiles))):
        subprocess.run(["fallocate", "--punch-hole", "--length=1G", tile], check=False, capture_output=True)
        fill(disk)


@pytest.mark.parametrize("small_disk", ["200m"], indirect=True)
@pytest.mark.parametrize("ranks", [1, 2])
def test_a_scratch_disk_that_fills_during_the_run(here, small_disk, ranks):
    under, disk = small_disk
    command = (
        "advect --example waves --cells 900,900 --steps 1000000000 --memory 8M --scratch small -o out.npz"
    )
    with here.start(*command.split(), ranks=ranks, under=under) as run:
        try:
            assert eventually(lambda: len(tiles_on(disk)) > 8)
            time.sleep(1)  # So that the steps have usually begun.
            assert eventually(lambda: take_all_space(disk) or run.poll() is not None)
            _, errors = run.communicate(timeout=PATIENCE_SECONDS)
        finally:
            run.terminate()
    assert run.returncode == 1
    (error,) = (line for line in errors.splitlines() if line.startswith("triga: error"))
    assert "small: cannot keep tiles there: No space left" in error
    assert [path.name for path in disk.iterdir()] == ["filler"]


@pytest.mark.parametrize("has_run_before", [False, True])
def test_a_home_on_a_full_disk(here, small_disk, has_run_before):
    under, disk = small_disk
    here.environment = here.environment | {"TRIGA_HOME": "small/home"}
    if has_run_before:
        here.run(*FOREST, under=under)
    fill(disk)
    run = here.run(*FOREST, under=under)
    assert run.stderr.count("triga: warning") == 1
    assert "Time" in run.stdout


def test_an_unknown_flag_is_named_although_its_value_looks_like_an_input(here):
    command = "advect --wind w.nc --release 0,0,1 --dt 1 --steps 1 --whim 3"
    assert "there is no flag --whim" in the_error(here, command, status=2)


@pytest.mark.parametrize(
    ("command", "ranks"),
    [
        *on_some_ranks(command.replace("-o ", "-o absent/") for command in ENDLESS.values()),
        (f"{ENDLESS['advect']} --plot absent/a.png", 1),
        (f"{ENDLESS['hydro']} --plot absent/a.png", 2),
        (f"{ENDLESS['mdp']} --trace absent/a.json", 2),
        (f"{ENDLESS['gemm']} --report absent/a.html", 1),
        (f"{ENDLESS['gemm']} --checkpoint /dev/null/absent/", 2),
        (f"{ENDLESS['solve']} --save-factors absent/a", 2),
    ],
)
def test_an_unwritable_output_is_found_first(here, command, ranks):
    assert "absent/" in the_error(here, command, ranks=ranks, status=2)


@pytest.mark.parametrize(("solver", "ranks"), on_some_ranks(HUGE))
def test_a_problem_that_is_too_large_is_refused_with_its_size(here, solver, ranks):
    # Should the check ever fail, the limit keeps the machine safe.
    under = ("prlimit", f"--as={8 << 30}")
    error = the_error(here, HUGE[solver], ranks=ranks, under=under, status=1)
    assert "iB" in error


@pytest.mark.parametrize(
    ("solver", "ranks"), [("mdp", 1), ("gemm", 1), ("advect", 2), ("solve", 2), ("hydro", 1)]
)
def test_a_kernel_that_opencl_cannot_build(here, tmp_path, solver, ranks):
    with here.start("devices", "--devices", "opencl") as trial:
        if "pthread" not in (found := trial.communicate()[0]) and "basic" not in found:
            pytest.skip("PoCL is absent")
    broken = {"POCL_EXTRA_BUILD_FLAGS": "-Dget_global_id=)", "POCL_CACHE_DIR": "pocl", "TRIGA_HOME": "home"}
    here.environment = here.environment | broken
    assert "compile" in the_error(here, f"{SMALL[solver]} --devices opencl", ranks=ranks, status=1)


def test_right_hand_sides_that_no_memory_holds(here):
    save(here.folder / "a.mtx", np.eye(100))
    np.lib.format.open_memmap(here.folder / "b.npy", "w+", np.int8, (100, 10_000_000))
    error = the_error(here, "solve a.mtx b.npy", under=("prlimit", f"--as={8 << 30}"), status=1)
    assert "b.npy: solving for 10000000 right-hand sides" in error


def write_inputs(folder, solver, number):
    """Returns the command, and the file whose content depends on `number`."""
    folder.mkdir()
    if solver == "mdp":
        (folder / "m.tra").write_text("2 2 2\n0 0 1 1\n1 0 0 1\n")
        (folder / "m.srew").write_text(f"2 1\n0 {number}\n")
        return "mdp m.tra --discount 0.9 -o out.csv", "m.srew"
    if solver == "advect":
        np.savez(folder / "in.npz", psi=np.full(9, 1.0 * number), courant_0=np.full(10, 0.25))
        return "advect in.npz --steps 2 -o out.npz", "in.npz"
    if solver == "hydro":
        (folder / "p.toml").write_text((ROOT / "examples/hydro/sod.toml").read_text() + f"# {number}\n")
        return "hydro p.toml --max-cycles 1 -o out.npz", "p.toml"
    save(folder / "a.mtx", number * np.eye(5))
    return f"{solver} a.mtx a.mtx -o ../out.npy", "a.mtx"


@pytest.mark.parametrize("fault", ["missing", "different"])
@pytest.mark.parametrize("solver", ENDLESS)
def test_an_input_that_one_rank_sees_otherwise(here, solver, fault):
    command, name = write_inputs(here.folder / "0", solver, 1)
    write_inputs(here.folder / "1", solver, 2)
    if fault == "missing":
        (here.folder / "1" / name).unlink()
    in_own_folder = ("sh", "-c", f'cd ${RANK} && exec "$0" "$@"')
    assert "every rank must see the same files" in the_error(
        here, command, ranks=2, under=in_own_folder, status=2
    )


def test_a_bad_flag_on_one_rank(here):
    last_gets_more = ("sh", "-c", f'exec "$0" "$@" $([ ${RANK} = 2 ] && echo --whim)')
    assert "--whim" in the_error(here, SMALL["mdp"], ranks=3, under=last_gets_more, status=2)


def test_a_write_that_fails_on_one_rank_ends_the_long_share_of_another(here):
    # Only the first rank keeps the tiny tiles that make its share last.
    script = f'if [ ${RANK} = 1 ]; then ulimit -f 20000; else set -- "$@" $SLOW; fi'
    under = ("env", "SLOW=--tile-size 128 --memory 1M", "sh", "-c", f'{script}; exec "$0" "$@"')
    run = here.run("gemm", "--example", 2000, "-o", "out.npy", ranks=2, under=under, status=1)
    assert run.stderr.count("out.npy: cannot write") == 1
    assert "MPI_ABORT" not in run.stderr
    assert not list(here.folder.iterdir())
