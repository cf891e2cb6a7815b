"""The bits of `triga advect`'s answer do not depend on how the work is shared out."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from advect_driver import advect, psi_after
from mpdata import Problem, noise, periodic_faces, solenoidal

CASES = {
    "2d": (noise((45, 38), "periodic,open", signed=True), "--iterations 3 --nonoscillatory --variable-sign"),
    "3d": (noise((13, 14, 9), "open,periodic,wall", g=True), "--nonoscillatory --divergent-flow"),
    "3d-basic": (noise((9, 12, 7)), ""),
    "mixing": (replace(noise((21, 34), "open", g=True), form="mixing-ratio"), ""),
    "single": (noise((33, 21)), "--precision single"),
}


@pytest.fixture(scope="module", params=CASES)
def case(request, triga, tmp_path_factory):
    problem, flags = CASES[request.param]
    run = (*problem.save(tmp_path_factory.mktemp("case") / "in.npz"), "--steps", 7, *flags.split())
    return run, *advect(triga, *run, "--cpus", 1, "--steps-per-exchange", 1)


def assert_same(triga, case, *flags, **how):
    run, expected, expected_report = case
    arrays, report = advect(triga, *run, *flags, **how)
    assert arrays["psi"].tobytes() == expected["psi"].tobytes()
    assert report["result"]["tracers"] == expected_report["result"]["tracers"]
    return report


@pytest.mark.parametrize(
    "flags", ["--tile-size 2K --sched eager", "--tile-size 16K --sched dmdas --steps-per-exchange 3"]
)
def test_tiles_and_schedulers_change_no_bit(triga, case, flags):
    assert_same(triga, case, *flags.split())


@pytest.mark.parametrize("devices", ["opencl", "cpu,opencl"])
def test_devices_change_no_bit(triga, case, devices):
    flags = ("--sched", "eager", "--tile-size", "12K", "--steps-per-exchange", 2)
    report = assert_same(triga, case, "--devices", devices, *flags)
    assert {worker["kind"] for worker in report["workers"] if worker["tasks"]} == set(devices.split(","))


def assert_the_loops_for_many_steps_change_no_bit(triga, path, problem, scheme, flags):
    problem.psi[:, 20:30] = 0
    problem.psi[::2, 24:40:3] = -0.0
    run = (*problem.save(path), "--steps", 11, *scheme)
    plain = psi_after(triga, *run, "--steps-per-exchange", 1)
    for widest in ("avx2", "avx512"):
        psi = psi_after(triga, *run, *flags.split(), under=("env", f"TRIGA_SIMD={widest}"))
        assert psi.tobytes() == plain.tobytes(), widest


@pytest.mark.parametrize(
    ("make", "signed", "scheme"),
    [
        (solenoidal, False, ""),
        (solenoidal, True, ""),
        (solenoidal, True, "--variable-sign --nonoscillatory"),
        (noise, True, "--infinite-gauge --divergent-flow"),
    ],
)
def test_the_loops_for_many_steps_in_2d_change_no_bit_of_any_variant(triga, tmp_path, make, signed, scheme):
    problem = make((37, 131), signed=signed)
    assert_the_loops_for_many_steps_change_no_bit(
        triga, tmp_path / "in.npz", problem, scheme.split(), "--steps-per-exchange 5"
    )


@pytest.mark.parametrize("signed", [False, True], ids=["positive", "signed"])
@pytest.mark.parametrize("scheme", [(), ("--nonoscillatory",)], ids=["basic", "nonoscillatory"])
@pytest.mark.parametrize(
    ("shape", "boundaries", "flags"),
    [
        ((37, 131), "periodic,periodic", "--steps-per-exchange 5"),
        ((90, 290), "open,wall", "--steps-per-exchange 3 --tile-size 64K"),
        ((70, 64), "wall,periodic", "--steps-per-exchange 11"),
        ((1, 77), "open,open", "--steps-per-exchange 4"),
        ((2, 2100), "periodic,open", ""),
    ],
)
def test_the_loops_for_many_steps_in_2d_change_no_bit(
    triga, tmp_path, signed, scheme, shape, boundaries, flags
):
    problem = noise(shape, boundaries, signed=signed)
    assert_the_loops_for_many_steps_change_no_bit(triga, tmp_path / "in.npz", problem, scheme, flags)


@pytest.mark.parametrize(("cells", "cpus"), [("500,2100", 2), ("1000,2100", 4), ("1024,1024", 2)])
def test_few_tiles_divide_among_the_cores(triga, cells, cpus):
    run = f"advect --example waves --cells {cells} --steps 3 --devices cpu --cpus {cpus} --analyse"
    tasks = {
        kernel["codelet"]: kernel["tasks"] for kernel in triga.report(*run.split())["analysis"]["kernels"]
    }
    assert tasks["advect_steps_double"] % cpus == 0


def test_steps_per_exchange_stop_at_a_halo_of_64_cells(triga, tmp_path):
    run = (*noise((9, 8)).save(tmp_path / "in.npz"), "--steps", 9, "--iterations", 10)
    assert triga.report("advect", *run, "--steps-per-exchange", 64)["result"]["steps_per_exchange"] == 6


@pytest.mark.parametrize("instructions", ["baseline", "avx2"])
def test_the_instruction_set_changes_no_bit(triga, case, instructions):
    assert_same(triga, case, under=("env", f"TRIGA_SIMD={instructions}"))


@pytest.mark.parametrize(
    ("case", "ranks"), [("single", 2), ("mixing", 2), ("2d", 3), ("3d", 4)], indirect=["case"]
)
def test_ranks_change_no_bit(triga, case, ranks):
    report = assert_same(triga, case, "--tile-size", "8K", ranks=ranks)
    assert report["bytes_moved"]["network"] > 0


@pytest.mark.parametrize("shape", [(1,), (2, 1), (3, 2, 2)], ids=str)
def test_a_grid_thinner_than_its_halo_is_like_many_copies_of_itself(triga, tmp_path, shape):
    thin = noise(shape)
    faces = [np.tile(np.delete(c, -1, d), [8] * len(shape)) for d, c in enumerate(thin.courant)]
    wide = Problem(np.tile(thin.psi, [8] * len(shape)), periodic_faces(faces), thin.boundaries)
    flags = ("--steps", 4, "--nonoscillatory", "--steps-per-exchange", 1)
    # With one cell to a tile; in 2D, one of the ranks has none.
    small = psi_after(
        triga, *thin.save(tmp_path / "thin.npz"), *flags, "--tile-size", 1, ranks=3 if len(shape) == 2 else 1
    )
    large = psi_after(triga, *wide.save(tmp_path / "wide.npz"), *flags)
    np.testing.assert_array_equal(np.tile(small, [8] * len(shape)), large)


def test_swapping_the_axes_swaps_the_answer(triga, tmp_path):
    problem = noise((21, 34), "open,periodic")
    swapped = Problem(problem.psi.T, [c.T for c in reversed(problem.courant)], problem.boundaries[::-1])
    first, second = (psi_after(triga, *p.save(tmp_path / "in.npz"), "--steps", 9) for p in (problem, swapped))
    np.testing.assert_array_equal(first, second.T)


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="oclgrind is not installed")
def test_the_kernels_have_no_race_and_stay_in_bounds(triga, tmp_path):
    log = tmp_path / "oclgrind.log"
    run = (
        *noise((6, 9), "open,periodic", g=True).save(tmp_path / "in.npz"),
        "--steps",
        1,
        "--nonoscillatory",
        "--tile-size",
        "1K",
    )
    arrays, report = advect(
        triga, *run, "--devices", "opencl", under=("oclgrind", "--data-races", "--log", log)
    )
    assert log.read_text() == ""
    assert any("Oclgrind" in worker["name"] and worker["tasks"] for worker in report["workers"])
    assert arrays["psi"].tobytes() == psi_after(triga, *run, "--devices", "cpu").tobytes()
