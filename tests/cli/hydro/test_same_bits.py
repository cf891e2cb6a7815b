"""The bits of `triga hydro`'s answer do not depend on how the work is shared out."""

import filecmp
import shutil

import pytest

from driver import MPIRUN, strict_json
from hydro_driver import COLD, MESHES, box, hydro, problem, saved, sphere
from unequal_ranks import HOBBLED, forget_models

ROUGH = problem(
    (11, 9, 13),
    1,
    {"density": 1, "pressure": 0.1, "velocity": (0.3, -0.2, 0.1)},
    sphere((0.3, 0.4, 0.6), 0.2, energy=2, radial_velocity=1),
    box((0.5, 0, 0.2), (1, 0.6, 0.7), density=8, pressure=0),
    ends=(("reflecting", "free"), "free", "reflecting"),
)


@pytest.fixture(scope="module", params=MESHES)
def case(request, triga, tmp_path_factory):
    run = (saved(tmp_path_factory.mktemp("case"), ROUGH), "--mesh", request.param, "--max-cycles", 14)
    return run, *hydro(triga, *run, "--cpus", 1)


def assert_same(triga, case, *flags, **how):
    run, expected, expected_report = case
    arrays, report = hydro(triga, *run, *flags, **how)
    for name, values in expected.items():
        assert arrays[name].tobytes() == values.tobytes(), name
    assert report["result"] == expected_report["result"]
    return report


@pytest.mark.parametrize("flags", ["--tile-size 6K --sched eager", "--tile-size 50K --sched dmdas"])
def test_tiles_and_schedulers_change_no_bit(triga, case, flags):
    assert_same(triga, case, *flags.split())


@pytest.mark.parametrize("devices", ["opencl", "cpu,opencl"])
def test_devices_change_no_bit(triga, case, devices):
    flags = ("--devices", devices, "--tile-size", "64K")
    report = assert_same(triga, case, *flags)
    if devices != "opencl":
        # The models may rightly give a slow device nothing.
        report = assert_same(triga, case, *flags, "--sched", "eager")
    assert {worker["kind"] for worker in report["workers"] if worker["tasks"]} == set(devices.split(","))


@pytest.mark.parametrize("instructions", ["baseline", "avx2"])
def test_the_instruction_set_changes_no_bit(triga, case, instructions):
    assert_same(triga, case, under=("env", f"TRIGA_SIMD={instructions}"))


@pytest.mark.parametrize(
    ("case", "ranks", "devices"),
    [("lagrangian", 2, "opencl"), ("auto", 3, "cpu"), ("ale", 3, "cpu"), ("eulerian", 4, "cpu")],
    indirect=["case"],
)
def test_ranks_change_no_bit(triga, case, ranks, devices):
    assert assert_same(triga, case, "--devices", devices, ranks=ranks)["bytes_moved"]["network"] > 0


@pytest.mark.parametrize("mesh", MESHES)
def test_tiles_that_migrate_change_no_bit_at_any_output_time(triga, tmp_path, mesh):
    path = saved(tmp_path, ROUGH.replace("[time]", "[time]\noutput_every = 0.01"))
    run = ("hydro", path, "--mesh", mesh, "--max-cycles", 40, "--devices", "cpu", "--cpus", 1, "--json", "-o")
    one, two = tmp_path / "one", tmp_path / "two"
    for folder in (one, two):
        folder.mkdir()
    expected = strict_json(triga.run(*run, one / "gas.pvd").stdout)
    forget_models(triga)
    launcher = [
        *MPIRUN,
        "-n",
        1,
        *HOBBLED,
        triga.program,
        *run,
        two / "gas.pvd",
        ":",
        "-n",
        1,
    ]
    report = strict_json(triga.run(*run, two / "gas.pvd", under=launcher).stdout)
    assert report["migrations"] > 0
    assert report["result"] == expected["result"]
    files = sorted(file.name for file in one.iterdir())
    assert len(files) > 4
    assert filecmp.cmpfiles(one, two, files, shallow=False)[0] == files


def test_a_core_takes_wide_planes_in_strips_without_changing_a_bit(triga):
    run = ("--example", "noh", "--zones", "2,70,90", "--max-cycles", 5)
    assert_same(triga, (run, *hydro(triga, *run, "--cpus", 1)), "--tile-size", "100K")


@pytest.mark.parametrize("flags", ["--tile-size 40K", "--tile-size 300K --devices opencl"])
def test_relaxing_a_small_part_of_the_mesh_changes_no_bit(triga, tmp_path, flags):
    blast = sphere((0.5, 0.45, 0.52), 0, energy=1)
    run = (saved(tmp_path, problem((15, 14, 32), 1, COLD, blast, upper=(1, 1, 2))), "--max-cycles", 40)
    report = assert_same(triga, (run, *hydro(triga, *run, "--cpus", 1)), *flags.split())
    assert 0 < report["result"]["relaxed_zones"] < 1000


def test_ranks_may_outnumber_the_zones_across_a_tube(triga):
    run = ("--example", "sod", "--zones", "40,1,1", "--mesh", "ale")
    assert_same(triga, (run, *hydro(triga, *run)), ranks=3)


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="oclgrind is not installed")
def test_the_kernels_have_no_race_and_stay_in_bounds_between_tiles(triga, tmp_path):
    log = tmp_path / "oclgrind.log"
    run = ("--example", "noh", "--zones", "5,1,1", "--mesh", "ale", "--max-cycles", 1)
    under = ("oclgrind", "--data-races", "--log", log)
    report = assert_same(
        triga, (run, *hydro(triga, *run)), "--devices", "opencl", "--tile-size", 1600, under=under
    )
    assert log.read_text() == ""
    assert any("Oclgrind" in worker["name"] and worker["tasks"] for worker in report["workers"])
