"""Bad input and full disks: a clear message, and nothing lost or left behind."""

import io

import numpy as np
import pytest

from matrices import CPU, array_text, load, random, save

OLD = b"an earlier result"
COORDINATE = "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n"
SYMMETRIC = COORDINATE.replace("general", "symmetric")
ARRAY = "%%MatrixMarket matrix array real general\n2 1\n1\n"


def npy_bytes(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


BAD_FILES = {
    "decimal comma": (ARRAY + "2,5\n", ":4: expected a number, found '2,5'"),
    "overflow": (ARRAY + "1e400\n", ":4: '1e400' is too large"),
    "fraction in integers": (ARRAY.replace("real", "integer") + "2.5\n", ":4: '2.5' is not a whole number"),
    "extra token": (COORDINATE + "2 2 1 0\n", ":4: expected the end of the line, found '0'"),
    "no value": (COORDINATE + "2 2\n", ":4: expected a number, found the end of the line"),
    "index 0": (COORDINATE + "0 2 1\n", ":4: expected a row from 1 to 2, found '0'"),
    "index too large": (COORDINATE + "1 99999999999999999999 1\n", ":4: expected a column from 1 to 2"),
    "too few": (COORDINATE, ":3: the file ends after 1 of the 2 entries"),
    "too many": (ARRAY + "2\n\n3\n", ":6: there are more entries than the 2"),
    "huge promise": (
        ARRAY.replace("2 1", "2000000 2000000"),
        ":3: the file ends after 1 of the 4000000000000",
    ),
    "both triangles": (
        SYMMETRIC.replace("1 1 1", "2 1 1") + "1 2 1\n",
        ":4: there are entries in both triangles",
    ),
    "not square": (SYMMETRIC.replace("2 2 2", "2 3 1"), ":2: a symmetric matrix must be square"),
    "skew diagonal": (COORDINATE.replace("general", "skew-symmetric") + "2 1 1\n", ":3: a skew-symmetric"),
    "complex": (ARRAY.replace("real", "complex"), ":1: the matrix is complex"),
    "no banner": ("1 2\n3 4\n", "a plain table"),
    "Harwell-Boeing": ("Title   KEY\n 5 1 1 3 0\nRUA 2 2 2 0\n", "Harwell-Boeing"),
    "empty": ("", ":1: the file is empty"),
    "short npy": (npy_bytes(np.ones((3, 3)))[:-1], "is cut off"),
    "long npy": (npy_bytes(np.ones((3, 3))) + b"12345678", "has 8 bytes more"),
    "three axes": (npy_bytes(np.ones((2, 2, 2))), "(2, 2, 2)"),
    "complex npy": (npy_bytes(np.ones((2, 2), complex)), "not a type of real numbers"),
}


def refusal(triga, output, *arguments, status=2, **how):
    output.write_bytes(OLD)
    before = set(output.parent.iterdir())
    message = triga.run(*arguments, output, *CPU, status=status, **how).stderr
    assert output.read_bytes() == OLD
    assert set(output.parent.iterdir()) == before
    return message


@pytest.mark.parametrize("fault", BAD_FILES)
def test_a_bad_file_is_named_with_the_place_and_the_cause(triga, tmp_path, fault):
    content, cause = BAD_FILES[fault]
    path = tmp_path / "bad"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    message = refusal(triga, tmp_path / "out.npy", "convert", path)
    assert str(path) in message
    assert cause in message


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_first_bad_line_is_named_whichever_task_meets_it(triga, tmp_path, ranks):
    lines = array_text(random(300, 300)).splitlines()
    lines[50_000] = lines[80_000] = "oops"
    bad = tmp_path / "bad.mtx"
    bad.write_text("\r\n".join(lines), newline="")
    arguments = "gemm", save(tmp_path / "a.npy", random(300, 300)), bad, "--memory", "1M", "-o"
    message = refusal(triga, tmp_path / "out.mtx", *arguments, ranks=ranks)
    assert message.count("bad.mtx:50001: expected a number, found 'oops'") == 1


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ((), "a.npy is 2 x 3, so 3 columns meet 2 rows"),
        (("--transpose-b", "--c", "a.npy"), "a.npy is 2 x 3, but the product is 2 x 2"),
        (("--transpose-b", "--beta", 2), "give --c"),
        (("--transpose-b", "--rows", "1:3"), "rows 1:3"),
        (("--transpose-b", "--memory", "100K"), "the least is 1M"),
        (("--transpose-b", "--precision", "single"), "a.npy: holds 1e+300"),
    ],
)
def test_flags_that_do_not_fit_the_files_are_refused(triga, tmp_path, flags, cause):
    a = save(tmp_path / "a.npy", np.full((2, 3), 1e300))
    flags = [a if flag == "a.npy" else flag for flag in flags]
    assert cause in refusal(triga, tmp_path / "out.npy", "gemm", a, a, *flags, "-o")


def test_an_unknown_extension_is_refused(triga, tmp_path):
    assert ".mtx.gz, .npy or .tiles" in refusal(triga, tmp_path / "out.csv", "gemm", "--example", 2, "-o")


@pytest.mark.parametrize(("name", "limit"), [("c.npy", 10**6), ("c.mtx", 4 * 10**6)])
def test_a_write_that_fails_leaves_the_c_input_as_it_was(triga, tmp_path, name, limit):
    """The limit on file sizes stands in for a full disk. For text, it is met half-way through writing."""
    a, c = save(tmp_path / "a.npy", random(600, 600)), save(tmp_path / name, np.ones((600, 600)))
    before = c.read_bytes()
    run = triga.run("gemm", a, a, "--c", c, "-o", c, *CPU, under=("prlimit", f"--fsize={limit}"), status=1)
    assert f"{c}: cannot write" in run.stderr
    assert c.read_bytes() == before
    assert set(tmp_path.iterdir()) == {a, c}


@pytest.mark.parametrize("name", ["out.npy", "out.mtx", "out.tiles"])
def test_a_result_that_no_disk_holds_is_refused_at_once(triga, tmp_path, name):
    wide = tmp_path / "wide.mtx"
    wide.write_text("%%MatrixMarket matrix coordinate real general\n50000000 50000000 1\n1 1 1\n")
    assert "needs 17.8 PiB" in triga.run("gemm", wide, wide, "-o", tmp_path / name, *CPU, status=1).stderr
    assert list(tmp_path.iterdir()) == [wide]


@pytest.fixture
def tiles(triga, tmp_path):
    triga.run(
        "convert", save(tmp_path / "in.npy", random(4, 4)), tmp_path / "in.tiles", "--slice-size", 2, *CPU
    )
    return tmp_path / "in.tiles"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("triga-tiles 1", "triga-tiles 2", "manifest.txt:1: this is version 2"),
        ("slice 2 4 2 4", "slice 1 3 2 4", "manifest.txt:7: the slice overlaps 'slice-0-1.npy'"),
        ("shape 4 4", "shape 5 4", "leave out 4 elements"),
        ("slice-1-0", "gone", "lacks 1 of its 4 slices: 'gone.npy'"),
        ("slice-1-0", "../in", "a file in this folder"),
    ],
)
def test_a_damaged_tiles_folder_is_refused(triga, tmp_path, tiles, old, new, cause):
    manifest = tiles / "manifest.txt"
    manifest.write_text(manifest.read_text().replace(old, new))
    assert cause in refusal(triga, tmp_path / "out.npy", "convert", tiles)


def test_a_folder_with_other_files_is_not_replaced(triga, tiles):
    (tiles / "notes.txt").write_bytes(OLD)
    assert "'notes.txt'" in triga.run("gemm", "--example", 2, "-o", tiles, *CPU, status=2).stderr
    assert (tiles / "notes.txt").read_bytes() == OLD
    np.testing.assert_array_equal(load(tiles), random(4, 4))
