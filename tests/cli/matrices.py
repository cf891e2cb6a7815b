"""Matrix files as NumPy and Python see them, and the bound that a product must keep."""

import gzip

import numpy as np

CPU = ("--devices", "cpu")


def random(rows, columns, seed=0, dtype=np.float64):
    return np.random.default_rng([seed, rows, columns]).standard_normal((rows, columns)).astype(dtype)


def array_text(matrix):
    values = "".join(f"{value!r}\n" for value in matrix.ravel(order="F").tolist())
    return f"%%MatrixMarket matrix array real general\n{matrix.shape[0]} {matrix.shape[1]}\n{values}"


def coordinate_text(matrix, symmetry="general"):
    """The nonzeros, in no order."""
    places = np.random.default_rng(0).permutation(np.argwhere(matrix)).tolist()
    entries = "".join(f"{row + 1} {column + 1} {matrix[row, column].item()!r}\n" for row, column in places)
    sizes = f"{matrix.shape[0]} {matrix.shape[1]} {len(places)}"
    return f"%%MatrixMarket matrix coordinate real {symmetry}\n{sizes}\n{entries}"


def save(path, matrix):
    """By the name: NAME.npy, NAME.f.npy, NAME.mtx, NAME.coo.mtx, and either text with .gz."""
    if path.suffix == ".npy":
        np.save(path, np.asarray(matrix, order="F" if ".f" in path.suffixes else "C"))
        return path
    text = (coordinate_text if ".coo" in path.suffixes else array_text)(matrix).encode()
    path.write_bytes(gzip.compress(text, 1) if path.suffix == ".gz" else text)
    return path


def load(path):
    if path.suffix == ".npy":
        return np.load(path)
    if path.suffix == ".tiles":
        return load_tiles(path)
    content = path.read_bytes()
    banner, sizes, *values = (gzip.decompress(content) if path.suffix == ".gz" else content).splitlines()
    assert banner == b"%%MatrixMarket matrix array real general"
    return np.array([float(value) for value in values]).reshape(tuple(map(int, sizes.split())), order="F")


def load_tiles(folder):
    lines = (folder / "manifest.txt").read_text().splitlines()
    version, shape, *slices = (line.split() for line in lines if not line.startswith("#"))
    assert version == ["triga-tiles", "1"]
    matrix = np.full((int(shape[1]), int(shape[2])), np.nan)
    for _, top, bottom, left, right, name in slices:
        matrix[int(top) : int(bottom), int(left) : int(right)] = np.load(folder / name)
    return matrix


def assert_product(found, a, b, alpha=1.0, beta=0.0, c=None, dtype=np.float64):
    """Within (k + 2) u (|alpha| |A| |B| + |beta| |C|) for us, and as much in double precision for NumPy."""
    a, b = a.astype(np.float64), b.astype(np.float64)
    added = np.zeros((a.shape[0], b.shape[1])) if c is None else beta * c.astype(np.float64)
    roundoff = (np.finfo(dtype).eps + np.finfo(np.float64).eps) / 2
    bound = (a.shape[1] + 2) * roundoff * (abs(alpha) * (np.abs(a) @ np.abs(b)) + np.abs(added))
    assert found.shape == added.shape
    assert np.all(np.abs(found - (alpha * (a @ b) + added)) <= bound)


def assert_same_bits(found, expected):
    np.testing.assert_array_equal(
        np.ascontiguousarray(found, np.float64).view(np.uint64),
        np.ascontiguousarray(expected, np.float64).view(np.uint64),
    )
