"""A run goes on from any checkpoint with the same bits, and from no wrong one."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import models
from advect_driver import write_netcdf
from checkpoints import answer, contents, listing, manifests, record, running, wait_for
from driver import ROOT
from hydro_driver import SHEAR, box, problem

FIXTURES = ROOT / "tests/fixtures/checkpoints"
SMALL_TILES = ("--tile-size", "4K")
RUNS = {
    "value": "mdp dense.npz --discount 0.95 --method value --tile-size 32K -o .npz",
    "krylov": "mdp ring.npz --discount 0.99 --method policy --tile-size 64K -o .npz",
    "origin": "mdp ring.npz --discount 0.99 --minimize --tolerance 1e-13 --tile-size 64K -o .csv",
    "horizon": "mdp --example forest --states 500 --horizon 60 --policy-per-step -o .npz",
    "bounded reach": "mdp loops.drn --reach goal --horizon 300 -o .npz",
    "reach": "mdp loops.drn --reach goal -o .npz",
    "until": "mdp --example maze --states 900 --until goal --minimize -o .npz",
    "tracers": "advect flow.npz --steps 60 --substep --precision single --boundary open -o .npz",
    "snapshots": "advect --example waves --cells 12,20,9 --steps 45 --snapshot-every 7 -o .nc",
    "real winds": "advect --wind wind.nc --release 30,5,2500 --dt 1800 --steps 60 --snapshot-every 25 -o .nc",
    "lagrangian": "hydro --example sedov --zones 7 --max-cycles 40 --tile-size 32K -o .npz",
    "ale": "hydro --example sod --zones 40,2,2 --mesh ale --tile-size 32K -o .pvd",
    "eulerian": "hydro leak.toml --mesh eulerian --tile-size 32K -o .vtu",
}
# Of the run that saves, and of those that go on.
RANKS = {
    "krylov": (1, 2),
    "horizon": (3, 1),
    "until": (1, 2),
    "snapshots": (2, 3),
    "ale": (1, 2),
    "eulerian": (3, 1),
}


def flow(psi_shift=0, wind=0.7):
    rows, columns = np.mgrid[:40, :30]
    return {
        "psi": (rows * columns % 7) / 4 + (rows == 39) * psi_shift,
        "psi_b": (rows % 5 - 2) / 2,
        "courant_0": np.full((41, 30), 0.25),
        "courant_1": np.where(np.arange(31) < 30, np.full((40, 31), 0.7), wind),
    }


@pytest.fixture(scope="module", autouse=True)
def inputs(triga):
    folder = triga.folder
    models.absorbing(75).write_dense(folder / "dense.npz")
    models.with_end_components(seed=4, states=150, leak=1).write_drn(folder / "loops.drn")
    # A walk round a ring mixes slowly.
    stay = np.eye(120)
    walk = (np.roll(stay, 1, 1) + np.roll(stay, -1, 1)) / 2
    rewards = np.arange(240).reshape(120, 2) // 80 / 2 + [0, 0.125]
    np.savez(folder / "ring.npz", P=[walk, (walk + stay) / 2], R=rewards)
    np.savez(folder / "flow.npz", **flow())
    hot = box((0, 0, 0), (0.4, 0.4, 1), pressure=5)
    (folder / "leak.toml").write_text(
        problem((8, 7, 3), 0.3, {"density": 1, "pressure": 1}, hot, ends="free")
    )
    lat, lon = np.arange(-90.0, 91, 10), np.arange(0.0, 360, 10)
    u = np.cos(np.radians(lat))[:, None] * np.ones_like(lon) * np.arange(4, 9)[:, None, None]
    write_netcdf(
        folder / "wind.nc",
        {
            "lat": ("float", "lat", lat, 'units="degrees_north"'),
            "lon": ("float", "lon", lon, 'units="degrees_east"'),
            "time": ("double", "time", [0, 8, 16, 24, 32], 'units="hours since 2000-01-01"'),
            "u": ("double", "time lat lon", u, 'units="m s-1"'),
            "v": ("double", "time lat lon", u[::-1] / 4, 'units="m s-1"'),
        },
    )


def parts_of(run):
    *words, _, extension = run.split()
    return words, "out" + extension


@pytest.mark.parametrize("name", RUNS)
def test_a_run_goes_on_from_any_checkpoint_with_the_same_bits(triga, tmp_path, name):
    words, output = parts_of(RUNS[name])
    tiles = () if "--tile-size" in words else SMALL_TILES
    other_tiles = words[:-2] if "--tile-size" in words else words
    saving, resuming = RANKS.get(name, (1, 1))
    expected, start = answer(triga, words, tmp_path / "plain" / output)
    assert start is None

    folders = record(triga, [*words, *tiles, "-o", tmp_path / output], tmp_path, ranks=saving)
    assert len(folders) >= 2
    count = 3 if resuming > 1 else 8
    positions = []
    for index in sorted(set(np.linspace(0, len(folders) - 1, count).astype(int))):
        again = [*other_tiles, "--checkpoint", folders[index]]
        result, position = answer(triga, again, tmp_path / f"from{index}" / output, ranks=resuming)
        assert result == expected, position
        positions.append(position)
    assert positions == sorted(positions)
    assert positions[0] < positions[-1]


@pytest.mark.parametrize("name", ["value", "tracers"])
def test_a_run_goes_on_with_other_devices(triga, tmp_path, name):
    words, output = parts_of(RUNS[name])
    folder = record(triga, [*words, "--devices", "cpu"], tmp_path)[0]
    again = [*words, "--checkpoint", folder, "--checkpoint-every", 0, "--devices", "opencl"]
    result, position = answer(triga, again, tmp_path / "again" / output)
    assert position is not None
    assert result == answer(triga, words, tmp_path / "plain" / output)[0]
    # That was read from what the device saved.
    assert answer(triga, [*words, "--checkpoint", folder], tmp_path / "last" / output)[0] == result


STORED = {
    "mdp-policy": "mdp ring.npz --discount 0.99 --method policy --tolerance 1e-13 -o .npz",
    "mdp-until": "mdp --example maze --states 100 --until goal --minimize -o .npz",
    "mdp-horizon": "mdp --example forest --states 5 --horizon 60 --policy-per-step -o .npz",
    "advect": "advect small.npz --steps 60 --snapshot-every 20 -o .nc",
}


def write_small_flow(folder):
    np.savez(folder / "small.npz", psi=np.arange(24) % 5 / 4, courant_0=np.full(25, 0.25))


@pytest.mark.parametrize("name", STORED)
def test_the_checkpoints_of_the_first_format_still_resume(triga, tmp_path, name):
    write_small_flow(triga.folder)
    words, output = parts_of(STORED[name])
    folder = shutil.copytree(FIXTURES / f"{name}-1", tmp_path / "checkpoint")
    result, position = answer(triga, [*words, "--checkpoint", folder], tmp_path / "again" / output)
    plain = answer(triga, words, tmp_path / "plain" / output)[0]
    if name == "mdp-policy":
        # Its first sweeps added the terms of dot products in another order.
        found, expected = (np.load(tmp_path / run / output) for run in ("again", "plain"))
        assert result[0]["converged"]
        np.testing.assert_array_equal(found["policy"], expected["policy"])
        bounds = result[0]["error_bound"] + plain[0]["error_bound"]
        np.testing.assert_allclose(found["values"], expected["values"], rtol=0, atol=bounds)
    else:
        assert result == plain
    assert 0 < position < next(result[0][key] for key in ("sweeps", "steps") if key in result[0])


@pytest.mark.parametrize(
    ("run", "flag", "first", "last"),
    [
        ("advect flow.npz --substep --snapshot-every 4 -o .nc", "--steps", 8, 19),
        ("advect flow.npz --substep -o .npz", "--steps", 0, 3),
        ("hydro --example sod --zones 12,1,1 -o .pvd", "--max-cycles", 7, 1000),
    ],
)
def test_more_steps_extend_a_finished_run_and_fewer_are_refused(triga, tmp_path, run, flag, first, last):
    words, output = parts_of(run)
    kept = [*words, "--checkpoint", tmp_path / "checkpoint"]
    answer(triga, [*kept, flag, first], tmp_path / "first" / output)
    expected, _ = answer(triga, [*words, flag, last], tmp_path / "plain" / output)
    assert answer(triga, [*kept, flag, last], tmp_path / "more" / output) == (expected, first)
    assert f"this run ends at {first}" in triga.run(*kept, flag, first, "-o", output, status=2).stderr


ADVECT = "advect mine.npz --steps 5 --substep --boundary open"
FOREST = "mdp --example forest --states 50"
SOD = "hydro --example sod --zones 10,1,1"


def change_model(folder):
    with np.load(folder / "ring.npz") as model:
        np.savez(folder / "mine.npz", P=model["P"], R=model["R"] + (np.arange(120) == 119)[:, None] * 1e-9)


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (f"{FOREST} --discount 0.9", f"{FOREST} --discount 0.95", "its discount is 0.9, not 0.95"),
        (f"{FOREST} --discount 0.9", f"{FOREST} --discount 0.9 --minimize", "the maximum, not the minimum"),
        (f"{FOREST} --discount 0.9", f"{FOREST} --discount 0.9 --tolerance 1e-3", "its tolerance"),
        (f"{FOREST} --horizon 0", f"{FOREST} --horizon 4", "its horizon is 0, not 4"),
        ("mdp dense.npz --reach goal", "mdp dense.npz --reach end", "labelled states"),
        ("mdp ring.npz --horizon 3", "mdp mine.npz --horizon 3", change_model),
        (f"{FOREST} --horizon 3", SOD, "it is of mdp, not hydro"),
        (SOD, f"{SOD} --mesh ale", "its mesh is auto, not ale"),
        (SOD, f"{SOD} -o series.pvd", "time-series"),
        (ADVECT, f"{ADVECT} --iterations 3", "its number of iterations is 2, not 3"),
        (ADVECT, ADVECT.replace("open", "wall"), "boundaries"),
        (ADVECT, ADVECT, lambda folder: np.savez(folder / "mine.npz", **flow(psi_shift=1e-12))),
        (ADVECT, ADVECT, lambda folder: np.savez(folder / "mine.npz", **flow(wind=0.69))),
    ],
)
def test_another_problems_checkpoint_is_refused_and_left_alone(triga, tmp_path, first, second, cause):
    np.savez(triga.folder / "mine.npz", **flow())
    triga.run(*first.split(), "--checkpoint", tmp_path)
    before = contents(tmp_path)
    if callable(cause):
        cause(triga.folder)
    message = triga.run(*second.split(), "--checkpoint", tmp_path, status=2).stderr
    assert f"{tmp_path}: the checkpoint there is of a different problem" in message
    assert ("it differs in the" if callable(cause) else cause) in message
    assert contents(tmp_path) == before


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-1])


SERIES = ("advect", "flow.npz", "--substep", "--snapshot-every", 4, "--steps")


@pytest.fixture(scope="module")
def two_checkpoints(triga, tmp_path_factory):
    """At steps 6 and 11, and the answer."""
    folder = tmp_path_factory.mktemp("two")
    for steps, ranks in ((6, 1), (11, 2)):
        triga.run(*SERIES, steps, "-o", folder / "out.nc", "--checkpoint", folder / "checkpoint", ranks=ranks)
    return folder / "checkpoint", answer(triga, [*SERIES, 11], folder / "plain/out.nc")[0]


@pytest.mark.parametrize(
    ("pattern", "harm", "position"),
    [
        ("*02-*.manifest", flip_a_bit, 6),
        ("*02-*.manifest", lambda path: path.write_bytes(b""), 6),
        ("*02-*.state-1", flip_a_bit, 6),
        ("*02-*.state-0", cut_short, 6),
        ("*02-*.state-1", Path.unlink, 6),
        ("*02-*.state-1", lambda path: shutil.copy(path.with_suffix(".state-0"), path), 6),
        ("*02-*.history-1", cut_short, 6),
        ("*01-*.history-0", flip_a_bit, None),
    ],
)
def test_a_damaged_checkpoint_gives_way_to_the_one_before(
    triga, tmp_path, two_checkpoints, pattern, harm, position
):
    folder = shutil.copytree(two_checkpoints[0], tmp_path / "checkpoint")
    (victim,) = folder.glob(pattern)
    harm(victim)
    twin = shutil.copytree(folder, tmp_path / "twin")
    again = [*SERIES, 11, "--checkpoint"]
    assert answer(triga, [*again, folder], tmp_path / "again/out.nc") == (two_checkpoints[1], position)
    assert f"warning: {twin / victim.name}: " in triga.run(*again, twin, "-o", tmp_path / "out.nc").stderr
    assert triga.run(*again, twin, "-o", tmp_path / "out.nc").stderr == ""


def test_only_its_own_stale_files_are_removed(triga, tmp_path):
    stem = "checkpoint-000007-0123abcd"
    foreign = {"notes.txt", "checkpoint-1", f"{stem}.manifest.copy", f"{stem}.state-", f".{stem}.part"}
    stale = {f"{stem}.state-3", f".{stem}.history-0.part", f".{stem}.manifest.part"}
    for name in foreign | stale:
        (tmp_path / name).write_text("text")
    triga.run(*SOD.split(), "--checkpoint", tmp_path, "--checkpoint-every", 0)
    assert len(manifests(tmp_path)) == 2
    assert foreign <= listing(tmp_path)
    assert len(listing(tmp_path) - foreign) == 4


@pytest.mark.parametrize("folder", ["flow.npz", "flow.npz/inside", "/proc/checkpoint"])
def test_an_unwritable_folder_is_found_before_the_input_is_read(triga, folder):
    run = triga.run("mdp", "absent.npz", "--horizon", 1, "--checkpoint", folder, status=2)
    assert f"{folder}: cannot keep checkpoints there" in run.stderr


def test_a_checkpoint_that_cannot_be_written_ends_the_run_and_spares_the_last(triga, tmp_path):
    kept = ("advect", "--example", "waves", "--checkpoint", tmp_path, "--steps")
    triga.run(*kept, 1)
    before = contents(tmp_path)
    run = triga.run(*kept, 1e9, "--checkpoint-every", 0, status=1, under=("prlimit", "--fsize=4000000"))
    assert "cannot write: File too large" in run.stderr
    assert contents(tmp_path) == before


def test_a_second_run_is_kept_out_of_the_folder(triga, tmp_path):
    words = (*FOREST.split(), "--horizon", 1e12, "--checkpoint", tmp_path, "--checkpoint-every", 0.5)
    with running(triga, *words) as first:
        assert wait_for(lambda: manifests(tmp_path), first)
        assert "another run is using it" in triga.run(*words, status=2).stderr
        assert first.poll() is None


def test_a_tangled_mesh_tangles_again_in_the_same_cycle(triga, tmp_path):
    (tmp_path / "shear.toml").write_text(SHEAR)
    words = ("hydro", tmp_path / "shear.toml", "--mesh", "lagrangian", "-o", tmp_path / "out.npz")
    kept = (*words, "--checkpoint", tmp_path / "checkpoint", "--checkpoint-every", 0)
    runs = [triga.run(*each, status=1) for each in (words, kept, kept)]
    assert "Resumed" in runs[2].stdout
    assert runs[0].stderr == runs[1].stderr == runs[2].stderr


def test_a_dry_run_saves_nothing_and_an_interval_needs_a_folder(triga, tmp_path):
    triga.run(*SOD.split(), "--checkpoint", tmp_path / "checkpoint", "--dry-run")
    assert not listing(tmp_path)
    assert "--checkpoint" in triga.run(*SOD.split(), "--checkpoint-every", 1, status=2).stderr
    run = triga.run(*SOD.split(), "--checkpoint", tmp_path, "--checkpoint-every", -1, status=2)
    assert "negative" in run.stderr
