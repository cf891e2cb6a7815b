"""Ranks write their own parts of a result, which has the bytes that one rank gives."""

import zipfile

import numpy as np
import pytest

from advect_driver import read_netcdf
from mpdata import noise

RANK = "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"
ADVECT = "advect --example waves --cells 700,650 --steps 2 --tile-size 512K"
HYDRO = "hydro --example sedov --max-cycles 2 --zones"


def shell(script):
    return ("sh", "-c", script)


def bytes_written(triga, *arguments, ranks, before=""):
    """By each rank. A shell's count includes that of its children."""
    script = f'{before}"$0" "$@"; status=$?; cat /proc/$$/io > {triga.folder}/io.{RANK}; exit $status'
    triga.run(*arguments, "--cpus", 1, ranks=ranks, under=shell(script))
    counts = [(triga.folder / f"io.{rank}").read_text().split() for rank in range(ranks)]
    return [int(words[words.index("wchar:") + 1]) for words in counts]


@pytest.mark.parametrize(
    ("command", "extension", "ranks"),
    [
        (ADVECT, "npz", 4),
        (
            "advect --example waves --cells 170,165,61 --steps 3 --snapshot-every 2 --precision single",
            "nc",
            4,
        ),
        # The grid's axes are turned in two ways.
        (f"{HYDRO} 40,37,9", "npz", 4),
        (f"{HYDRO} 37,9,40 --mesh ale", "vtu", 3),
        ("mdp --example maze --states 40000 --horizon 9 --policy-per-step", "npz", 3),
    ],
    ids=["advect", "snapshots", "hydro", "vtu", "mdp"],
)
def test_every_rank_writes_a_part(triga, tmp_path, command, extension, ranks):
    one, many = tmp_path / f"one.{extension}", tmp_path / f"many.{extension}"
    triga.run(*command.split(), "-o", one)
    written = bytes_written(triga, *command.split(), "-o", many, ranks=ranks)
    assert many.read_bytes() == one.read_bytes()
    assert min(written) > 0.4 * one.stat().st_size / ranks
    assert written[0] < 0.6 * one.stat().st_size
    if extension == "npz":
        with zipfile.ZipFile(many) as archive:
            assert archive.testzip() is None


@pytest.mark.parametrize("extension", ["npz", "nc"])
def test_the_parts_land_where_the_input_had_them(triga, tmp_path, extension):
    problem = noise((53, 50, 51))
    output = tmp_path / f"out.{extension}"
    triga.run("advect", *problem.save(tmp_path / "in.npz"), "--steps", 0, "--cpus", 1, "-o", output, ranks=4)
    found = np.load(output)["psi"].ravel() if extension == "npz" else read_netcdf(output, "psi")
    np.testing.assert_array_equal(found, problem.arrays()["psi"].ravel())


@pytest.mark.parametrize(("command", "name"), [(ADVECT, "out.nc"), (f"{HYDRO} 40,37,9", "out.vtu")])
def test_rank_0_writes_for_ranks_that_do_not_see_its_folder(triga, tmp_path, command, name):
    triga.run(*command.split(), "-o", tmp_path / name)
    own_folder = f"mkdir {tmp_path}/{RANK} && cd {tmp_path}/{RANK} && "
    written = bytes_written(
        triga, *command.split(), "-o", f"/proc/self/cwd/{name}", ranks=3, before=own_folder
    )
    expected = (tmp_path / name).read_bytes()
    assert (tmp_path / "0" / name).read_bytes() == expected
    assert written[0] >= len(expected)
    assert not [*(tmp_path / "1").iterdir(), *(tmp_path / "2").iterdir()]


def test_the_old_result_stays_if_another_rank_cannot_write(triga, tmp_path):
    (tmp_path / "out.npz").write_text("old")
    limited = shell(f'[ {RANK} = 0 ] || set -- prlimit --fsize=6000000 "$@"; exec "$@"')
    command = ("advect", "--example", "waves", "--cells", "1000,1000", "--steps", 1, "--cpus", 1)
    run = triga.run(*command, "-o", tmp_path / "out.npz", ranks=2, under=(*limited, "sh"), status=1)
    assert run.stderr.count(f"triga: error: {tmp_path}/out.npz: cannot write: File too large") == 1
    assert (tmp_path / "out.npz").read_text() == "old"
    assert not list(tmp_path.glob(".triga-*"))
