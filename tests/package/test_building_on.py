"""Other CMake projects: the programs of today's manual and of release 0.1's, and one that uses MPI itself."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from installations import FIRST_MANUAL, ROOT, Stranded, build_folder, hiding, install_and_move, run

TUTORIAL = ROOT / "examples/tutorial"
DRUM = ("--side", 61, "--steps", 40, "--tile-size", "8K")


def build_against(prefix, source, folder, *options):
    """The checkout is hidden from the compiler too."""
    shutil.copytree(source, folder / "source")
    configure = ("cmake", "-S", "source", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", *options)
    run(*hiding(), *configure, cwd=folder)
    run(*hiding(), "cmake", "--build", "build", cwd=folder)
    return folder / "build"


@pytest.fixture(scope="module")
def prefix(triga, tmp_path_factory):
    return install_and_move(triga, tmp_path_factory.mktemp("installed"))


@pytest.fixture(scope="module")
def build_once(prefix, tmp_path_factory):
    """Today's examples and the first release's share a build, for as long as their code is the same."""
    builds = {}

    def build(source, *options):
        code = sorted(file for file in source.rglob("*") if file.suffix in (".cpp", ".hpp", ".txt"))
        key = (*options, *((file.relative_to(source), file.read_bytes()) for file in code))
        if key not in builds:
            builds[key] = build_against(prefix, source, tmp_path_factory.mktemp(source.name), *options)
        return builds[key]

    return build


@pytest.fixture(scope="module")
def drum(prefix, build_once):
    built = build_once(prefix / "share/doc/triga/examples/tutorial")
    return Stranded(built / "drum", built.parent)


@pytest.fixture(scope="module")
def found(prefix, tmp_path_factory):
    """Built as on a machine without nvcc."""
    folder = tmp_path_factory.mktemp("found")
    triangle = folder / "triangle.cpp"
    triangle.write_text(re.search(r"```cpp\n(.*?)```", (ROOT / "docs/device-matrix.md").read_text(), re.S)[1])
    return build_against(
        prefix, ROOT / "tests/package/found", folder, "-DTRIGA_NVCC=OFF", f"-DTRIANGLE={triangle}"
    )


def drum_middle(side, steps):
    """By the recurrence of the mode's amplitude, with the eigenvalue of the five-point Laplacian."""
    arc = np.pi / (side + 1)
    factor = 2 + 0.25 * (4 * np.cos(arc) - 4)
    before, now = factor / 2, 1
    for _ in range(steps):
        before, now = now, factor * now - before
    return now * np.sin(arc * (side // 2 + 1)) ** 2


def kinds_at_work(report):
    return {(worker["rank"], worker["kind"]) for worker in report["workers"] if worker["tasks"] > 0}


def test_the_tutorial_shows_the_whole_project_in_under_80_lines():
    shown = re.findall(r"^```(?:cpp|cmake)\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text(), re.S | re.M)
    files = [file.read_text() for file in TUTORIAL.iterdir() if file.is_file()]
    assert sorted(shown[: len(files)]) == sorted(files)
    assert sum(text.count("\n") for text in files) < 80


def test_the_drum_has_the_exact_answer_and_the_same_bits_anywhere(drum):
    reference = drum.report(*DRUM, "--devices", "cpu")["result"]
    assert reference["middle"] == pytest.approx(drum_middle(61, 40), abs=1e-12)
    assert 0 < reference["error"] < 1e-12
    for devices, ranks in (("opencl", 1), ("cpu", 3), ("opencl", 2)):
        report = drum.report(*DRUM, "--devices", devices, "--sched", "dmdas", ranks=ranks)
        assert report["result"] == reference
        assert report["command"] == "drum"
        assert kinds_at_work(report) == {(rank, devices) for rank in range(ranks)}


def test_the_drum_is_compiled_for_cuda_if_triga_is(drum):
    has_cuda = any("cudart" in name for name in drum.libraries())
    assert (".nv_fatbin" in run("objdump", "-h", drum.program)) == has_cuda
    assert ("wave_on_cuda" in run("nm", "-C", drum.program)) == has_cuda


def test_the_drum_is_traced_and_reported(drum):
    report = drum.report(*DRUM, "--trace", "drum.json", "--report", "drum.html", ranks=2)
    (tasks,) = (kernel["tasks"] for kernel in report["analysis"]["kernels"] if kernel["codelet"] == "wave")
    assert tasks >= 2 * 40
    events = json.loads((drum.folder / "drum.json").read_text())["traceEvents"]
    assert sum(event.get("name") == "wave" and event["ph"] == "X" for event in events) == tasks
    assert "drum --side 61" in (drum.folder / "drum.html").read_text()


def test_calibration_times_the_drums_kernel_for_dry_runs(prefix, drum, tmp_path):
    fresh = Stranded(drum.program, tmp_path)
    assert "wave" in fresh.report(*DRUM, "--dry-run")["result"]["untimed_codelets"]
    sweeps = fresh.report(
        "--calibrate", "--side", 200, "--steps", 4, "--devices", "cpu,opencl", "--memory", "16M"
    )
    assert {sweep["kind"] for sweep in sweeps["result"]["sweeps"] if sweep["workload"] == "drum"} == {
        "cpu",
        "opencl",
    }
    models = Stranded(prefix / "bin/triga", tmp_path).report("models")["result"]["models"]
    assert len({model["device"] for model in models if model["codelet"] == "wave"}) == 2
    forecast = fresh.report(*DRUM, "--dry-run")["result"]
    assert "wave" not in forecast["untimed_codelets"]
    assert forecast["predicted_seconds"] > 0


@pytest.mark.parametrize(
    ("arguments", "ranks", "message"),
    [
        ("--side 0", 2, "--side must be above 0"),
        ("--steps many", 1, "--steps: 'many' is not a whole number"),
        ("--trace absent/drum.json", 1, "absent"),
        ("--calibrate --dry-run", 1, "--calibrate excludes --dry-run"),
    ],
)
def test_the_drum_refuses_bad_usage_once(drum, arguments, ranks, message):
    errors = drum.run(*arguments.split(), ranks=ranks, status=2).stderr
    assert [message in line for line in errors.splitlines() if "error:" in line] == [True]


def test_the_installed_examples_are_a_project_of_their_own(prefix, build_once, tmp_path):
    built = build_once(prefix / "share/doc/triga/examples", "-DTRIGA_NVCC=OFF")
    assert float(Stranded(built / "example-pi", tmp_path).run().stdout.split()[0]) == pytest.approx(np.pi)


def test_the_first_releases_tutorial_works_unchanged(build_once, tmp_path):
    drum = Stranded(build_once(FIRST_MANUAL / "examples/tutorial") / "drum", tmp_path)
    assert drum.report(*DRUM, ranks=2)["result"]["middle"] == pytest.approx(drum_middle(61, 40), abs=1e-12)


def test_the_first_releases_examples_work_unchanged(prefix, build_once, tmp_path):
    built = build_once(FIRST_MANUAL / "examples", "-DTRIGA_NVCC=OFF")
    for name, answer in {"pi": np.pi, "heat": np.cos(np.pi / 301) ** 200}.items():
        printed = Stranded(built / f"example-{name}", tmp_path).run().stdout
        assert float(printed.split()[0]) == pytest.approx(answer, abs=1e-10)
    installed = Stranded(prefix / "bin/triga", tmp_path)
    for name in ("noh", "sedov", "sod"):
        problem = shutil.copy(FIRST_MANUAL / f"examples/hydro/{name}.toml", tmp_path)
        assert installed.report("hydro", problem, "--max-cycles", 1)["result"]["cycles"] == 1


def test_every_header_target_and_name_of_the_first_releases_manual_works(found, tmp_path):
    lines = Stranded(found / "manual_names", tmp_path).run().stdout.splitlines()
    assert {name: float(number) for name, number in map(str.split, lines)} == pytest.approx(
        {
            "tasks": 10,
            "balancing": 2,
            "stopped": 2,
            "resumed": 4**3 * 2**4,
            "prediction": 5,
            "matrix": 182,
            "solve": 9.5,
            "poisson": 1,
        }
    )


def test_the_program_that_opens_the_page_on_device_matrices_runs(found, tmp_path):
    assert Stranded(found / "triangle", tmp_path).run().stdout == "25\n"


def test_the_solvers_can_be_called(found, tmp_path):
    a = np.arange(12.0).reshape(3, 4)
    np.save(tmp_path / "a.npy", a)
    np.save(tmp_path / "b.npy", a.T)
    lines = Stranded(found / "solvers", tmp_path).run("a.npy", "b.npy", "c.npy").stdout.splitlines()
    answers = {name: float(number) for name, number in map(str.split, lines)}
    assert answers == pytest.approx(
        {"mdp": 74.6496, "advect": 0, "solve": 1 / 3, "cycles": 3, "hydro": 0}, abs=1e-6
    )
    np.testing.assert_array_equal(np.load(tmp_path / "c.npy"), a @ a.T)


def host(found, scenario, ranks, *flags):
    """What the ranks print, after checking every ring that one of them gathered."""
    done = Stranded(found / "host", found).run(scenario, *flags, ranks=ranks)
    lines = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    for line in lines:
        if line.get("values") or line.get("rank") == 0:
            assert line["values"] == list(np.roll(np.arange(12.0), line["steps"]) * 2.0 ** line["steps"])
        assert line.get("after") == line.get("before")
    return lines


def test_ranks_outside_the_communicator_need_not_call_triga(found):
    lines = host(found, "outsider", 3)
    assert sorted((line["steps"], line["world_rank"], line["rank"], line["count"]) for line in lines) == [
        (steps, 2 - rank, rank, 2) for steps in (3, 4, 5) for rank in (1, 0)
    ]


def test_two_groups_run_at_once(found):
    lines = host(found, "groups", 5)
    assert sorted((line["steps"], line["count"]) for line in lines if line["rank"] == 0) == [
        *((steps, 3) for steps in (3, 4, 5)),
        *((steps, 2) for steps in (20, 21, 22)),
    ]
    assert all(line["memory_share"] <= 1 / 5 for line in lines)


def test_groups_on_one_node_share_out_its_cores(found):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("there is only one core")
    lines = host(found, "groups", 2)
    first, second = (
        {
            thread
            for line in lines
            if line["world_rank"] == rank
            for worker in line["workers"]
            for thread in worker
        }
        for rank in (0, 1)
    )
    assert first
    assert second
    assert not first & second


def test_a_failure_stays_within_its_group(found):
    lines = host(found, "program", 4, "--devices", "opencl")
    assert {line["world_rank"]: line["status"] for line in lines if "status" in line} == {
        0: 0,
        1: 2,
        2: 0,
        3: 2,
    }
    assert [line["world_rank"] for line in lines if line.get("values")] == [2]


def test_a_runtime_may_outlive_mpi(found):
    assert [line["world_rank"] for line in host(found, "late", 2) if line["values"]] == [1]


def test_an_unfit_communicator_is_refused(found):
    refusals = [line["refused"] for line in host(found, "misuse", 2)]
    for cause in ("between MPI_Init_thread", "is null", "MPI_THREAD_MULTIPLE"):
        assert sum(cause in refusal for refusal in refusals) == 2


def test_fetchcontent_builds_only_what_the_tutorial_needs(triga, tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("the checkout is not a git repository")
    cache = (build_folder(triga) / "CMakeCache.txt").read_text()
    source = ("cmake", "-G", "Ninja", "-S", ROOT / "tests/package/fetched", f"-DTRIGA_URL={ROOT.as_uri()}")
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    build = tmp_path / "build"
    run(*source, "-B", build, f"-DTRIGA_COMMIT={commit}")
    assert (build / "_deps/triga-src/runtime/runtime.hpp").is_file()
    # The parent has named no build type.
    commands = run("ninja", "-C", build, "-t", "commands", "drum").splitlines()
    optimised = {Path(line.split()[-1]).name: " -O3 " in line for line in commands}
    assert (optimised["unity_balance_cxx.cxx"], optimised["drum.cpp"]) == (True, False)
    # With this checkout and its flags in place of the clone, the build under test has nearly every object.
    same = re.findall(r"^((?:CMAKE_BUILD_TYPE|TRIGA_WERROR):.*)", cache, re.M)
    launcher = f"{sys.executable};{ROOT}/tests/package/fetched/reuse_object.py;{build_folder(triga)}"
    same += [f"CMAKE_{language}_COMPILER_LAUNCHER={launcher}" for language in ("CXX", "CUDA")]
    run("cmake", build, f"-DFETCHCONTENT_SOURCE_DIR_TRIGA={ROOT}", *(f"-D{setting}" for setting in same))
    run("cmake", "--build", build, "--parallel", 2)

    libraries = {file.stem.removeprefix("libtriga_") for file in build.rglob("libtriga_*.a")}
    assert libraries == {"runtime", "formats", "perfmodels", "report", "program"}
    assert not [path for path in (build / "_deps/triga-build").glob("triga*") if path.is_file()]
    run("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()

    fetched = type(triga)(build / "tutorial/drum", tmp_path)
    result = fetched.report(*DRUM, "--devices", "cpu,opencl", ranks=2)["result"]
    assert result["middle"] == pytest.approx(drum_middle(61, 40), abs=1e-12)


def test_configuring_without_starpu_says_what_to_do(tmp_path):
    environment = os.environ | {
        "TRIGA_CACHE": str(tmp_path),
        "TRIGA_STARPU_TARBALL": str(tmp_path / "absent.tar.gz"),
    }
    environment.pop("TRIGA_STARPU", None)
    if subprocess.run(["pkg-config", "--exists", "starpumpi-1.4"], check=False).returncode == 0:
        pytest.skip("this machine has a StarPU of its own")
    done = subprocess.run(
        ["cmake", "-S", ROOT, "-B", tmp_path], env=environment, capture_output=True, text=True
    )
    assert done.returncode != 0
    assert "absent.tar.gz is not a file" in done.stderr
    assert "tools/setup/starpu" in done.stderr
