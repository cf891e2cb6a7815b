"""Products against NumPy."""

import itertools

import numpy as np
import pytest

from matrices import CPU, assert_product, load, random, save

MIB = 2**20
SMALL_TILES = ("--tile-size", "8K")


def multiply(triga, folder, a, b, *flags, c=None, names=("a.npy", "b.npy", "out.npy"), **how):
    added = () if c is None else ("--c", save(folder / ("c" + names[0]), c))
    inputs = save(folder / names[0], a), save(folder / names[1], b)
    report = triga.report("gemm", *inputs, *added, "-o", folder / names[2], *flags, **how)
    return load(folder / names[2]), report


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("transpose_a", "transpose_b"), list(itertools.product([False, True], repeat=2)))
def test_every_flag_matches_numpy(triga, tmp_path, dtype, transpose_a, transpose_b):
    a, b, c = random(67, 131, dtype=dtype), random(131, 45, dtype=dtype), random(67, 45, dtype=dtype)
    flags = [
        "--alpha",
        -1.5,
        "--beta",
        0.25,
        *["--transpose-a"] * transpose_a,
        *["--transpose-b"] * transpose_b,
    ]
    stored = a.T if transpose_a else a, b.T if transpose_b else b
    found, report = multiply(triga, tmp_path, *stored, *flags, *SMALL_TILES, *CPU, c=c)
    assert found.dtype == dtype
    assert_product(found, a, b, -1.5, 0.25, c, dtype)
    assert [report["result"][size] for size in "mnk"] == [67, 45, 131]


@pytest.mark.parametrize(
    "names",
    [
        ("a.f.npy", "b.mtx", "out.mtx"),
        ("a.mtx", "b.coo.mtx", "out.npy"),
        ("a.coo.mtx.gz", "b.f.npy", "out.tiles"),
        ("a.mtx.gz", "b.npy", "out.mtx.gz"),
    ],
)
@pytest.mark.parametrize("ranks", [1, 3])
def test_formats_mix_in_several_passes(triga, tmp_path, names, ranks):
    a, b, c = random(401, 260), random(260, 433), random(401, 433)
    flags = "--memory", "1M", "--slice-size", 150, *CPU
    found, report = multiply(triga, tmp_path, a, b, *flags, c=c, names=names, ranks=ranks)
    assert_product(found, a, b, beta=1, c=c)
    assert ranks > 1 or report["result"]["passes"] > 1
    assert report["bytes_moved"]["disk"] == 0
    assert not list(tmp_path.glob(".*"))


SHAPES = [(1, 1, 1), (1, 3001, 1), (3001, 1, 2), (2, 5, 3001), (0, 4, 3), (3, 0, 4), (4, 3, 0), (0, 0, 0)]


@pytest.mark.parametrize("names", [("a.npy", "b.f.npy", "out.tiles"), ("a.mtx", "b.coo.mtx", "out.mtx")])
@pytest.mark.parametrize(("m", "k", "n"), SHAPES)
def test_thin_and_empty_shapes_match_numpy(triga, tmp_path, names, m, k, n):
    a, b, c = random(m, k), random(k, n, 1), random(m, n, 2)
    found, _ = multiply(triga, tmp_path, a, b, "--beta", -2, *SMALL_TILES, *CPU, c=c, names=names)
    assert_product(found, a, b, beta=-2, c=c)


@pytest.mark.parametrize(
    ("ranks", "shape", "output"),
    [
        (2, (3, 0, 4), "out.npy"),
        (2, (0, 3, 4), "out.mtx"),
        (4, (1, 7, 3), "out.mtx"),
        (4, (91, 50, 77), "out.npy"),
    ],
)
def test_ranks_share_out_any_shape(triga, tmp_path, ranks, shape, output):
    a, b = random(*shape[:2]), random(*shape[1:])
    found, report = multiply(triga, tmp_path, a, b, *CPU, names=("a.mtx", "b.npy", output), ranks=ranks)
    assert_product(found, a, b)
    if min(shape) >= ranks:
        assert {worker["rank"] for worker in report["workers"] if worker["tasks"]} == set(range(ranks))


@pytest.mark.parametrize(
    ("devices", "dtype", "ranks"),
    [
        ("opencl", np.float64, 1),
        ("opencl", np.float32, 1),
        ("cpu,opencl", np.float64, 1),
        ("cpu,opencl --sched eager --tile-size 16K", np.float64, 1),
        ("opencl", np.float64, 2),
    ],
)
def test_opencl_streams_through_a_small_device(triga, tmp_path, devices, dtype, ranks):
    a, b, c = random(401, 333, dtype=dtype), random(333, 389, dtype=dtype), random(401, 389, dtype=dtype)
    flags = "--devices", *devices.split(), "--device-memory", "1M", "--beta", 0.5
    names = ("a.npy", "b.npy", "out.mtx")
    found, report = multiply(triga, tmp_path, a, b, *flags, c=c, names=names, ranks=ranks)
    assert_product(found, a, b, beta=0.5, c=c, dtype=dtype)
    # Beside a core, the models may rightly give a slow device nothing.
    if devices != "cpu,opencl":
        assert any(worker["kind"] == "opencl" and worker["tasks"] for worker in report["workers"])


def test_a_part_of_the_result_can_be_had_alone(triga, tmp_path):
    a, b, c = random(50, 30), random(30, 40), random(50, 40)
    found, _ = multiply(triga, tmp_path, a, b, "--rows", "7:31", "--columns", "11:", *CPU, c=c)
    assert_product(found, a[7:31], b[:, 11:], beta=1, c=c[7:31, 11:])


def test_a_zero_beta_ignores_c(triga, tmp_path):
    a, b = random(5, 3), random(3, 4)
    found, _ = multiply(triga, tmp_path, a, b, "--beta", 0, *CPU, c=np.full((5, 4), np.nan))
    assert_product(found, a, b)


def test_ranks_drop_a_text_c_that_a_zero_beta_ignores(triga, tmp_path):
    """Rank 0 removes its scratch file right after making it, which the others must not trip over."""
    a, b, names = random(5, 3), random(3, 4), ("a.mtx", "b.npy", "out.npy")
    for _ in range(3):
        found, _ = multiply(triga, tmp_path, a, b, "--beta", 0, *CPU, c=random(5, 4), names=names, ranks=4)
        assert_product(found, a, b)


@pytest.mark.parametrize("devices", ["cpu", "opencl"])
def test_a_zero_alpha_ignores_a_and_b(triga, tmp_path, devices):
    a, b, c = np.full((5, 3), np.nan), np.full((3, 4), np.inf), random(5, 4)
    flags = "--alpha", 0, "--beta", 2, "--devices", devices
    found, report = multiply(triga, tmp_path, a, b, *flags, c=c, names=("a.mtx", "b.npy", "out.npy"))
    np.testing.assert_array_equal(found, 2 * c)
    assert report["result"]["k"] == 3


def test_a_part_does_not_replace_the_whole_of_c(triga, tmp_path):
    c = save(tmp_path / "c.npy", random(4, 4))
    run = triga.run("gemm", "--example", 4, "--c", c, "--rows", "0:2", "-o", c, *CPU, status=2)
    assert "would be lost" in run.stderr
    np.testing.assert_array_equal(load(c), random(4, 4))


def test_a_replaced_tiles_folder_keeps_its_permissions(triga, tmp_path):
    folder = tmp_path / "c.tiles"
    triga.run("gemm", "--example", 2, "-o", folder, *CPU)
    folder.chmod(0o700)
    triga.run("gemm", "--example", 3, "-o", folder, *CPU)
    assert folder.stat().st_mode & 0o777 == 0o700
    assert load(folder).shape == (3, 3)


@pytest.mark.parametrize("name", ["c.npy", "c.mtx", "c.tiles"])
def test_the_output_may_be_an_input(triga, tmp_path, name):
    c, path = random(90, 90), tmp_path / name
    triga.run("convert", save(tmp_path / "start.npy", c), path, "--slice-size", 40, *CPU)
    triga.run("gemm", path, path, "--transpose-b", "--c", path, "-o", path, *SMALL_TILES, *CPU)
    assert_product(load(path), c, c.T, beta=1, c=c)
    assert {entry.name for entry in tmp_path.iterdir()} == {"start.npy", name}


@pytest.mark.parametrize("shape", [(20_000, 60, 50), (50, 60, 20_000), (100, 20_000, 100), (1000, 8, 1000)])
def test_one_pass_is_enough_when_one_matrix_fits(triga, tmp_path, shape):
    a, b = random(*shape[:2]), random(*shape[1:])
    found, report = multiply(triga, tmp_path, a, b, "--memory", "2M", "--cpus", 2, *CPU)
    assert_product(found, a, b)
    assert report["result"]["passes"] == 1


def test_memory_stays_within_the_budget(triga, tmp_path):
    """The three matrices take 92 MiB, and their text 150 MiB more."""
    a, b = random(2000, 2000), random(2000, 2000, 1)
    budget = "--memory", "12M", "--cpus", 2, *CPU
    _, tiny = multiply(triga, tmp_path, a[:300, :300], b[:300, :300], *budget)
    found, product = multiply(triga, tmp_path, a, b, *budget)
    assert_product(found, a, b)
    assert 1 < product["result"]["passes"] <= 3
    writing = triga.report("convert", tmp_path / "a.npy", tmp_path / "a.mtx", *budget)
    reading = triga.report("convert", tmp_path / "a.mtx", tmp_path / "back.npy", *budget)
    np.testing.assert_array_equal(np.load(tmp_path / "back.npy"), a)
    for report in (product, writing, reading):
        assert report["peak_memory_bytes"][0] - tiny["peak_memory_bytes"][0] < 16 * MIB
    assert min(product["seconds"][phase] for phase in ("read", "compute", "write")) > 0
