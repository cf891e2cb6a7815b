"""The matrix formats, through `triga convert`."""

import gzip
from random import Random

import numpy as np
import pytest

from driver import published_path
from matrices import CPU, array_text, assert_product, assert_same_bits, coordinate_text, load, random, save

PLAIN = "%%MatrixMarket matrix coordinate real general\n% note\n2 3 3\n1 1 1.5\n2 3 -4\n1 2 0.25\n"
ARRAY = "%%MatrixMarket matrix array real general\n% note\n2 3\n1.5\n0\n0.25\n0\n0\n-4\n"
SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "capitals": lambda text: text.upper().encode(),
    "indented": lambda text: text.replace("\n", " \n\n\t ").encode(),
    "comments": lambda text: text.replace("\n", "\n% 1 1 1\n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "gzip": lambda text: gzip.compress(text.rstrip().encode()),
}


def read(triga, folder, content, *flags, **how):
    path = folder / "in.mtx"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    triga.run("convert", path, folder / "out.npy", *flags, *CPU, **how)
    return np.load(folder / "out.npy")


@pytest.fixture
def published():
    return published_path("matrices")


@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_text_is_read_however_it_was_saved(triga, tmp_path, saved_as):
    for text in (PLAIN, ARRAY):
        assert read(triga, tmp_path, SAVED_AS[saved_as](text)).tolist() == [[1.5, 0.25, 0], [0, 0, -4]]


@pytest.mark.parametrize("saved_as", ["crlf", "cr", "indented", "utf-16"])
def test_no_line_is_lost_between_pieces(triga, tmp_path, saved_as):
    matrix = random(150, 151)
    text = array_text(matrix).replace("\n", "\n% " + "long " * 20_000 + "\n", 3)
    assert_same_bits(read(triga, tmp_path, SAVED_AS[saved_as](text), "--memory", "1M"), matrix)


def test_any_decimal_is_rounded_as_python_rounds_it(triga, tmp_path):
    choose = Random(0)

    def digits(most):
        return "".join(choose.choices("0123456789", k=choose.randint(0, most)))

    def decimal():
        exponent = choose.choice(["", f"e{choose.randint(-345, 280)}", f"E{choose.randint(-99, 99):+}", "e1"])
        whole = choose.choice(["", "-"]) + choose.choice("0129") + choose.choice(["", digits(21)])
        return whole + choose.choice(["", "." + digits(27), "." + digits(18)]) + exponent

    ties = [f"{2**bits + 2 ** (bits - 53) * odd}." for bits in range(53, 63) for odd in (1, 3)]
    edges = [
        "4.9e-324",
        "2.4e-324",
        "2.2250738585072011e-308",
        "1.7976931348623158e308",
        "-0",
        "0e999",
        "1e23",
    ]
    words = ties + edges + [decimal() for _ in range(50_000)]
    text = f"%%MatrixMarket matrix array real general\n1 {len(words)}\n" + "\n".join(words)
    assert_same_bits(read(triga, tmp_path, text)[0], [float(word) for word in words])


@pytest.mark.parametrize(
    "word", ["1.5e", "1.5e+", "1.0e309", "-", ".", "1.2.3", "1-2", "1.5e5x", "--1", "0x10", "1/2"]
)
def test_a_near_number_among_many_is_refused(triga, tmp_path, word):
    path = tmp_path / "in.mtx"
    path.write_text("%%MatrixMarket matrix array real general\n1 101\n" + "1.5\n" * 50 + word + "\n1.5" * 50)
    message = triga.run("convert", path, tmp_path / "out.npy", *CPU, status=2).stderr
    assert "in.mtx:53: " in message
    assert f"'{word}'" in message


def test_numbers_may_be_spelled_as_fortran_does(triga, tmp_path):
    spellings = {
        "+2.5": 2.5,
        ".25": 0.25,
        "8.": 8,
        "2.5D+02": 250,
        "-2.5-105": -2.5e-105,
        "1e-400": 0,
        "-Inf": -np.inf,
    }
    text = f"%%MatrixMarket matrix array real general\n1 {len(spellings)}\n" + "\n".join(spellings)
    assert read(triga, tmp_path, text).tolist() == [list(spellings.values())]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("coordinate pattern symmetric\n2 2 2\n2 1\n2 2", [[0, 1], [1, 1]]),
        ("coordinate integer general\n2 2 4\n1 2 3\n2 2 0\n1 2 4\n1 1 -1", [[-1, 7], [0, 0]]),
        ("coordinate real skew-symmetric\n2 2 1\n1 2 3", [[0, 3], [-3, 0]]),
        ("coordinate real general\n1 2 0", [[0, 0]]),
        ("array integer symmetric\n2 2\n1\n2\n3", [[1, 2], [2, 3]]),
    ],
)
def test_each_field_and_symmetry_is_read(triga, tmp_path, text, expected):
    assert read(triga, tmp_path, "%%MatrixMarket matrix " + text).tolist() == expected


@pytest.mark.parametrize(("symmetry", "sign"), [("symmetric", 1), ("skew-symmetric", -1)])
def test_a_triangle_is_mirrored_across_tiles(triga, tmp_path, symmetry, sign):
    matrix = random(131, 131) + sign * random(131, 131).T
    values = [matrix[row, column].item() for column in range(131) for row in range(column + (sign < 0), 131)]
    array = f"%%MatrixMarket matrix array real {symmetry}\n131 131\n" + "\n".join(map(repr, values))
    for text in (
        array,
        coordinate_text(np.tril(matrix), symmetry),
        coordinate_text(np.triu(matrix), symmetry),
    ):
        assert_same_bits(read(triga, tmp_path, text, "--tile-size", "8K", "--memory", "1M"), matrix)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_every_format_keeps_every_bit(triga, tmp_path, dtype):
    matrix = np.frombuffer(np.random.default_rng(0).bytes(201 * 97 * dtype().itemsize), dtype).reshape(
        201, 97
    )
    matrix = np.where(np.isnan(matrix), dtype(0), matrix)
    limits = np.finfo(dtype)
    matrix[0, :7] = [
        -0.0,
        np.inf,
        -np.inf,
        np.nan,
        limits.max,
        limits.smallest_subnormal,
        -limits.smallest_normal,
    ]
    path = save(tmp_path / "start.npy", matrix)
    for name, *flags in (
        ("1.mtx",),
        ("2.tiles", "--slice-size", 60),
        ("3.mtx.gz",),
        ("4.tiles", "--slice-size", 33, "--fortran-order"),
        ("5.npy", "--precision", "single" if dtype is np.float32 else "double", "--fortran-order"),
    ):
        triga.run("convert", path, tmp_path / name, *flags, "--memory", "1M", "--tile-size", "16K", *CPU)
        path = tmp_path / name
        assert_same_bits(load(path), matrix)
    assert load(path).dtype == dtype
    assert load(path).flags.f_contiguous


@pytest.mark.parametrize("dtype", [">f8", ">f4", "<f2", "<i8", "u1", "?"])
def test_npy_files_of_any_real_type_are_read(triga, tmp_path, dtype):
    matrix = (np.arange(12).reshape(3, 4) % 5).astype(dtype)
    triga.run("convert", save(tmp_path / "in.npy", matrix), tmp_path / "out.mtx", *CPU)
    np.testing.assert_array_equal(load(tmp_path / "out.mtx"), matrix)


def test_a_vector_is_one_column(triga, tmp_path):
    triga.run("convert", save(tmp_path / "in.npy", np.arange(3.0)), tmp_path / "out.npy", *CPU)
    assert load(tmp_path / "out.npy").tolist() == [[0], [1], [2]]


def test_the_small_published_files_give_their_answers(triga, tmp_path, published):
    small, output = published / "small", tmp_path / "out.npy"
    for name, expected in {
        "sym_diagonal": [[5, 0, 2], [0, 7, 0], [2, 0, 9]],
        "skew_array": [[0, -2, -3], [2, 0, -5], [3, 5, 0]],
        "short_numbers": [[0.25, 0, 0], [0, -5, 0], [0, 0, 8]],
    }.items():
        triga.run("convert", small / f"{name}.mtx", output, *CPU)
        assert load(output).tolist() == expected
    added = "--beta", 0, "--c", small / "gemm_c_nan.mtx"
    triga.run("gemm", small / "gemm_a.mtx", small / "gemm_b.mtx", *added, "-o", output, *CPU)
    assert load(output).tolist() == [[1, 6, -4], [2, 9, -5], [3, 12, -6]]


@pytest.mark.parametrize("name", ["494_bus", "west0479"])
def test_a_published_sparse_matrix_is_squared(triga, tmp_path, published, name):
    path = published / f"{name}.mtx.gz"
    (rows, columns, _), *entries = np.loadtxt(path, comments="%")
    matrix = np.zeros((int(rows), int(columns)))
    for row, column, value in entries:
        matrix[int(row) - 1, int(column) - 1] += value
    if name == "494_bus":
        matrix += np.tril(matrix, -1).T
    triga.run("gemm", path, path, "-o", tmp_path / "out.npy", *CPU)
    assert_product(load(tmp_path / "out.npy"), matrix, matrix)
