"""`triga advect` reads arrays however they were saved, refuses bad ones, and writes what it should."""

import struct
import zlib

import numpy as np
import pytest

from advect_driver import dump, psi_after, read_netcdf, refusal, write_netcdf
from mpdata import Problem, noise


def test_order_compression_and_byte_order_do_not_matter(triga, tmp_path):
    # More than one slab, whichever way it is cut.
    problem = noise((70, 61, 67), "periodic,open,wall")
    run = (*problem.save(tmp_path / "in.npz"), "--steps", 1)
    expected = psi_after(triga, *run)
    np.savez_compressed(run[0], **{name: np.asfortranarray(a, ">f8") for name, a in problem.arrays().items()})
    np.testing.assert_array_equal(psi_after(triga, *run), expected)
    np.testing.assert_array_equal(psi_after(triga, *run, ranks=2), expected)


def test_courant_numbers_may_come_in_netcdf(triga, tmp_path):
    problem = noise((5, 7))
    dimensions = {"psi": "a b", "courant_0": "a_face b", "courant_1": "a b_face"}
    path = write_netcdf(
        tmp_path / "in.nc", {name: ("double", dimensions[name], a) for name, a in problem.arrays().items()}
    )
    expected = psi_after(triga, *problem.save(tmp_path / "in.npz"), "--steps", 3)
    np.testing.assert_array_equal(psi_after(triga, path, "--steps", 3), expected)


def with_value(array, index, value):
    array = array.copy()
    array[index] = value
    return array


GOOD = noise((6, 8)).arrays()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"courant_1": np.zeros((6, 8))}, "courant_1 has the shape (6, 8), but must have (6, 9)"),
        ({"courant_1": None}, "has no array 'courant_1'; it holds 'psi', 'courant_0'"),
        ({"psi": None}, "has no array 'psi'; it holds 'courant_0', 'courant_1'"),
        ({"psi": np.zeros((2, 2, 2, 2))}, "must have 1, 2 or 3 axes"),
        ({"psi": np.zeros((0, 8))}, "psi has the shape (0, 8)"),
        ({"courant_2": np.zeros(3)}, "there is a courant_2"),
        ({"psi": with_value(GOOD["psi"], (3, 4), np.nan)}, "array psi: [3, 4] is NaN"),
        ({"courant_0": with_value(GOOD["courant_0"], (2, 1), np.inf)}, "array courant_0: [2, 1] is inf"),
        ({"courant_0": with_value(GOOD["courant_0"], (6, 2), 0.3)}, "the last face [6, 2] is 0.3"),
        ({"g_factor": with_value(np.ones((6, 8)), (5, 0), 0)}, "[5, 0] is 0; G must be positive"),
        ({"courant_0": np.full((7, 8), 3e6)}, "too large to divide into substeps"),
    ],
)
def test_a_bad_array_is_refused_with_its_file_and_cause(triga, tmp_path, change, message):
    path = tmp_path / "bad.npz"
    np.savez(path, **{name: array for name, array in (GOOD | change).items() if array is not None})
    stderr = refusal(triga, path, "--steps", 1)
    assert str(path) in stderr
    assert message in stderr


def test_a_bad_value_in_one_ranks_share_stops_all(triga, tmp_path):
    problem = noise((1200, 600), "wall")
    problem.psi[1100, 5] = np.nan
    assert "[1100, 5] is NaN" in refusal(triga, *problem.save(tmp_path / "in.npz"), "--steps", 1, ranks=2)


def test_a_cut_off_archive_is_refused(triga, tmp_path):
    path = noise((6, 8)).save(tmp_path / "in.npz")[0]
    path.write_bytes(path.read_bytes()[:-100])
    assert "cut off" in refusal(triga, path, "--steps", 1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--boundary open,open,open", "3 boundaries for 2 axes"),
        ("--boundary shut", "'shut' is not periodic, open or wall"),
        ("--iterations 0", "--iterations must be from 1"),
        ("--steps -1", "--steps must be 0 or more"),
        ("--snapshot-every 2", "snapshots need a .nc file"),
        ("--plot absent/cone.png", "absent/cone.png"),
    ],
)
def test_bad_flags_are_refused(triga, flags, message):
    assert message in refusal(triga, "--example", "cone", *flags.split())


def test_the_output_may_not_replace_the_input(triga, tmp_path):
    path = noise((6, 8)).save(tmp_path / "in.npz")[0]
    assert "would replace" in triga.run("advect", path, "--steps", 1, "-o", path, status=2).stderr


def test_an_overflow_is_a_failure_and_writes_nothing(triga, tmp_path):
    problem = Problem(np.full(4, 1.7e308), [np.array([0, 0.4, -0.4, 0, 0])], ["wall"])
    run = triga.run(
        "advect", *problem.save(tmp_path / "in.npz"), "--steps", 2, "-o", tmp_path / "out.npz", status=1
    )
    assert "overflowed" in run.stderr
    assert not (tmp_path / "out.npz").exists()


@pytest.mark.parametrize("ranks", [1, 2])
def test_snapshots_are_the_results_of_shorter_runs(triga, tmp_path, ranks):
    run, output = noise((12, 9)).save(tmp_path / "in.npz"), tmp_path / "out.nc"
    triga.run(
        "advect",
        *run,
        "--steps",
        90,
        "--snapshot-every",
        40,
        "--steps-per-exchange",
        1,
        "-o",
        output,
        ranks=ranks,
    )
    assert "double psi(time, y, x)" in dump(output, "-h")
    assert read_netcdf(output, "time").tolist() == [0, 40, 80, 90]
    expected = [psi_after(triga, *run, "--steps", steps) for steps in (0, 40, 80, 90)]
    np.testing.assert_array_equal(read_netcdf(output, "psi"), np.ravel(expected))


@pytest.mark.parametrize("shape", [(50,), (50, 50), (50, 50, 3)], ids=str)
def test_the_plot_is_a_png_that_shows_the_result(triga, tmp_path, shape):
    problem, plot = noise(shape), tmp_path / "plot.png"

    def pixels(steps):
        triga.run("advect", *problem.save(tmp_path / "in.npz"), "--steps", steps, "--plot", plot)
        data, position, compressed = plot.read_bytes(), 8, b""
        assert data.startswith(b"\x89PNG\r\n")
        while position < len(data):
            length, kind = struct.unpack_from(">I4s", data, position)
            compressed += data[position + 8 : position + 8 + length] if kind == b"IDAT" else b""
            position += length + 12
        width, height = struct.unpack_from(">II", data, 16)
        return np.frombuffer(zlib.decompress(compressed), np.uint8).reshape(height, 1 + 3 * width)

    assert np.mean(pixels(0) != pixels(5)) > 0.0005


def test_memory_is_flat_in_the_number_of_steps(triga, tmp_path):
    run = (
        "advect",
        *noise((40, 40)).save(tmp_path / "in.npz"),
        "--tile-size",
        "10K",
        "--steps-per-exchange",
        1,
    )
    few, many = (triga.report(*run, "--steps", steps)["peak_memory_bytes"][0] for steps in (500, 5000))
    assert many < few + 2**21
