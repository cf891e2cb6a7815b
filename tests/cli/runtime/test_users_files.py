"""No run loses a file that it reads, or one that Triga did not write."""

import fcntl
import json
import os
import re
import shutil
import signal
from xml.etree import ElementTree

import numpy as np
import pytest

from driver import PATIENCE_SECONDS, Triga, eventually
from matrices import load, save

ONE_CPU = ("--devices", "cpu", "--cpus", 1)
A = np.array([[4.0, 1], [2, 5]])
MODEL = {
    "m.tra": "2 2 2\n0 0 1 1\n1 0 1 1\n",
    "m.lab": '0="init" 1="goal"\n0: 0\n1: 1\n',
    "m.srew": "2 1\n0 3\n",
}
TUBE = """
gamma = 1.4
[domain]
lower = [0, 0, 0]
upper = [1, 0.1, 0.1]
zones = [{zones}, 1, 1]
[background]
density = {density}
pressure = 1
[time]
end = {end}
output_every = {every}
"""


@pytest.fixture(name="here")
def a_folder_of_inputs(triga, tmp_path):
    for name in ("a.npy", "a.mtx", "a.coo.mtx", "b.npy", "c.npy"):
        save(tmp_path / name, A)
    (tmp_path / "a.tiles").mkdir()
    for row in (0, 1):
        np.save(tmp_path / f"a.tiles/row-{row}.npy", A[row : row + 1])
    (tmp_path / "a.tiles/manifest.txt").write_text(
        "triga-tiles 1\nshape 2 2\nslice 0 1 0 2 row-0.npy\nslice 1 2 0 2 row-1.npy\n"
    )
    for name, text in MODEL.items():
        (tmp_path / name).write_text(text)
    write_tube(tmp_path)
    np.savez(tmp_path / "flow.npz", psi=np.ones(8), courant_x=np.full(9, 0.5))
    (tmp_path / "nodes.txt").write_text("one 4G 10\n")
    there = Triga(triga.program, tmp_path)
    there.environment = triga.environment
    return there


def write_tube(folder, zones=8, density=1, end=0.04, every=0.01):
    (folder / "tube.toml").write_text(TUBE.format(zones=zones, density=density, end=end, every=every))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refusal(here, command, **how):
    before = contents(here.folder)
    words = command.split()
    message = here.run(*words, *(() if words[0] == "models" else ONE_CPU), status=2, **how).stderr
    assert contents(here.folder) == before
    return message


@pytest.mark.parametrize(
    "command",
    [
        "solve a.coo.mtx b.npy -o b.npy",
        "gemm a.mtx a.mtx --rows 0:1 -o a.mtx",
        "gemm a.npy b.npy --columns 1: -o ./b.npy",
        "gemm a.tiles b.npy -o a.tiles/row-1.npy",
        "gemm a.tiles a.tiles/row-0.npy --transpose-b -o a.tiles/row-0.npy",
        "gemm a.tiles/row-0.npy b.npy -o a.tiles",
        "gemm plan a.tiles b.npy --nodes nodes.txt --jobs jobs -o a.tiles/row-0.npy",
        "convert a.npy a.npy --precision single",
        "convert a.tiles a.tiles/row-0.npy",
        "convert a.tiles a.tiles/",
        "compare -- gemm a.npy a.npy --c c.npy -o c.npy",
    ],
)
def test_an_output_does_not_replace_an_input(here, command):
    message = refusal(here, command)
    assert "would replace" in message or "would be lost" in message


@pytest.mark.parametrize(
    ("command", "victim", "link"),
    [
        ("mdp m.tra --until goal -o out.csv", "m.lab", os.symlink),
        ("mdp m.tra --until goal --report out.html", "m.srew", os.link),
        ("compare -o out.csv -- mdp m.tra --until goal", "m.srew", os.symlink),
        ("advect flow.npz --steps 1 --plot out.png", "flow.npz", os.link),
        ("hydro tube.toml -o out.vtu", "tube.toml", os.symlink),
        ("hydro tube.toml --plot out.png", "tube.toml", os.link),
        ("gemm a.npy b.npy -o a.npy --trace out.json", "a.npy", os.link),
        ("gemm plan a.npy b.npy --nodes nodes.txt -o out.mtx", "nodes.txt", os.symlink),
    ],
)
def test_nor_through_a_link(here, command, victim, link):
    (name,) = (word for word in command.split() if word.startswith("out."))
    link(here.folder / victim, here.folder / name)
    assert "would replace" in refusal(here, command)


@pytest.mark.parametrize(
    "command", ["convert a.tiles a.tiles/row-1.npy", "compare -- gemm a.npy a.npy --c c.npy -o c.npy"]
)
def test_nor_on_several_ranks(here, command):
    assert refusal(here, command, ranks=2).count("would replace") == 1


@pytest.mark.parametrize(
    "command",
    [
        "hydro tube.toml -o out.npz --plot link.png",
        "models --export out.svg --plot ./out.svg",
        "compare -o out.csv -- mdp m.tra --until goal -o out.csv",
    ],
)
def test_two_outputs_do_not_share_a_path(here, command):
    (here.folder / "link.png").symlink_to("out.npz")
    assert "a file of their own" in refusal(here, command)


@pytest.mark.parametrize(("operand", "flags"), [("a.npy", ("--rows", "0:2")), ("a.tiles", ())])
def test_a_whole_product_may_replace_an_operand(here, operand, flags):
    here.run("gemm", operand, operand, "-o", operand, *flags, *ONE_CPU)
    np.testing.assert_array_equal(load(here.folder / operand), A @ A)


def test_a_result_beside_the_model_can_be_written_again(here):
    for _ in range(2):
        here.run("mdp", "m.tra", "--until", "goal", "-o", "m.csv", *ONE_CPU)
    assert "3" in (here.folder / "m.csv").read_text()


def test_factors_replace_only_factors(here):
    assert "would be lost" in refusal(here, "solve a.coo.mtx --save-factors a.mtx")
    for _ in range(2):
        here.run("solve", "a.coo.mtx", "--save-factors", "a.factors", *ONE_CPU)
    assert "a file of their own" in refusal(
        here, "solve a.coo.mtx --factors a.factors --save-factors a.factors"
    )


def test_an_export_replaces_only_an_export(here):
    (here.folder / "lab.json").write_text(json.dumps({"format": 1, "devices": [{"name": "scales"}]}))
    for name in ("a.mtx", "lab.json"):
        assert "would be lost" in refusal(here, f"models --export {name}")
    for _ in range(2):
        here.run("models", "--export", "models.json")
    assert "would replace" in refusal(here, "models --import models.json --export models.json")


def test_a_product_leaves_the_users_files_in_its_checkpoint_folder(here):
    names = [
        "gemm-model.ckpt",
        ".gemm-model.ckpt.part",
        "gemm-0123abcd-0-000000.ckpt",
        "checkpoint-1.manifest",
    ]
    for name in [*names, ".checkpoint.lock"]:
        (here.folder / name).write_text("weights")
    before = contents(here.folder)
    assert here.run("gemm", "--example", 5, "-o", "out.npy", "--checkpoint", ".", *ONE_CPU).stderr == ""
    assert contents(here.folder).items() >= before.items()


def test_a_run_ends_although_another_process_has_locked_the_models(triga, tmp_path):
    fresh, product = Triga(triga.program, tmp_path), ("gemm", "-o", "out.npy", *ONE_CPU, "--example")
    fresh.run(*product, 50)
    (path,) = tmp_path.glob("home/models/*.lock")
    before = contents(path.parent)
    with path.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another process holds its lock" in fresh.run(*product, 300).stderr
    assert contents(path.parent) == before


def listed_frames(index):
    return [entry.get("file") for entry in ElementTree.parse(index).iter("DataSet")]


def frames_in(folder):
    return sorted(path.name for path in folder.glob("*.vtu"))


def write_series(here, name="s.pvd", **problem):
    write_tube(here.folder, **problem)
    here.run("hydro", "tube.toml", "-o", name, *ONE_CPU)


def test_a_shorter_series_leaves_no_older_frame_and_every_other_file(here):
    write_series(here, end=0.06)
    # As after an earlier release, which left frames that the index no longer lists.
    shutil.copy(here.folder / "s_0006.vtu", here.folder / "s_0007.vtu")
    shutil.copy(here.folder / "s_0006.vtu", here.folder / "s_2024.vtu")
    (here.folder / "s_0003.vtu").unlink()
    (here.folder / "s_0004.vtu").write_text("a mesh of the user's")
    write_series(here, end=0.02)
    assert listed_frames(here.folder / "s.pvd") == ["s_0000.vtu", "s_0001.vtu", "s_0002.vtu"]
    assert frames_in(here.folder) == [*listed_frames(here.folder / "s.pvd"), "s_0004.vtu", "s_2024.vtu"]


@pytest.mark.parametrize(("output", "frame"), [("s.pvd", "s_0004.vtu"), ("s.pvtu", "s_0.vtu")])
def test_a_frame_does_not_replace_the_users_file(here, output, frame):
    (here.folder / frame).write_text('<?xml version="1.0"?>\n<VTKFile type="UnstructuredGrid">')
    assert f"{frame}, which Triga did not write" in refusal(here, f"hydro tube.toml -o {output}")


@pytest.mark.parametrize("action", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_series_holds_the_frames_of_one_run(here, action):
    write_series(here)
    old_size = (here.folder / "s_0000.vtu").stat().st_size
    write_tube(here.folder, zones=200, end=1e6, every=5e5)
    with here.start("hydro", "tube.toml", "-o", "s.pvd", *ONE_CPU) as process:
        has_begun = eventually(lambda: (here.folder / "s_0000.vtu").stat().st_size > 2 * old_size)
        process.send_signal(action)
        process.communicate(timeout=PATIENCE_SECONDS)
    assert has_begun
    assert frames_in(here.folder) == listed_frames(here.folder / "s.pvd") == ["s_0000.vtu"]


@pytest.mark.parametrize(
    ("stem", "frames"),
    [(b"caf\xe9", "caf%E9"), (b'a\x01<&"b', 'a%01<&"b'), ("caf\u00e9".encode(), "caf\u00e9")],
)
def test_a_series_of_any_name_is_well_formed_and_finds_its_frames(here, stem, frames):
    name = os.fsdecode(stem + b".pvd")
    write_series(here, name, end=0.01)
    assert (
        listed_frames(here.folder / name)
        == frames_in(here.folder)
        == [f"{frames}_000{n}.vtu" for n in (0, 1)]
    )


def test_a_series_behind_a_link_keeps_its_frames_beside_it(here):
    (here.folder / "real").mkdir()
    (here.folder / "link.pvd").symlink_to("real/series.pvd")
    here.run("hydro", "tube.toml", "-o", "link.pvd")
    frames = re.findall('file="(.*?)"', (here.folder / "link.pvd").read_text())
    assert frames == sorted(path.name for path in (here.folder / "real").glob("series_*.vtu")) != []
