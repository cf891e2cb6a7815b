"""The wheel, made from the finished build as `tools/package wheel` makes it, in an environment of its own."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import tarfile
import venv
from pathlib import Path

import numpy as np
import pytest
from scipy.io import netcdf_file

ROOT = Path(__file__).resolve().parents[2]
ADVECT = "advect --wind wind.nc --release 10,10,500 --dt 900 --steps 2 -o moved.nc"
# glibc, and what dpkg, apt and python3-minimal depend on.
ON_A_BARE_DEBIAN = re.compile(
    r"(ld-linux.*|lib(c|m|mvec|dl|pthread|resolv|rt|util|bz2|crypto|ffi|gcc_s|lzma|ssl|stdc\+\+|z))\.so"
)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    wheel = run(ROOT / "tools/bundle/wheel", os.environ["TRIGA_BUILD_DIR"], sys.executable, folder).strip()
    venv.create(folder / "environment", symlinks=True)
    python = folder / "environment/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-index", "--no-deps", wheel)
    # NumPy and SciPy are borrowed.
    packages = next(folder.glob("environment/lib/*/site-packages"))
    (packages / "tests.pth").write_text(sysconfig.get_path("purelib"))
    return python


@pytest.fixture(scope="module")
def package(python):
    return next(python.parents[1].glob("lib/*/site-packages/triga")).resolve()


def run_traced(folder, *command):
    """Returns the command's output, and the libraries that the loader took for it."""
    (empty := folder / "empty").mkdir(exist_ok=True)
    environment = {"PATH": os.defpath, "HOME": folder, "HWLOC_PLUGINS_PATH": empty, "OCL_ICD_VENDORS": empty}
    environment |= {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": folder / "loader"}
    output = run(*command, cwd=folder, env=environment)
    logs = "".join(log.read_text() for log in folder.glob("loader.*"))
    return output, {Path(name) for name in re.findall(r"calling init: (\S+)", logs)}


def strangers(loaded, package):
    """Those that a bare Debian lacks. Here they would cover for a library left out of the wheel."""
    return {
        path
        for path in loaded
        if not path.resolve().is_relative_to(package) and not ON_A_BARE_DEBIAN.match(path.name)
    }


@pytest.fixture(scope="module")
def pythons_libraries(python, tmp_path_factory):
    imports = "import importlib.metadata, numpy.random, scipy.io, scipy.sparse.linalg"
    return run_traced(tmp_path_factory.mktemp("bare"), python, "-c", imports)[1]


def write_winds(path):
    with netcdf_file(path, "w") as file:
        for name, units in [("lat", "degrees_north"), ("lon", "degrees_east")]:
            file.createDimension(name, 20)
            axis = file.createVariable(name, "d", [name])
            axis.units, axis[:] = units, range(20)
        for name in "uv":
            wind = file.createVariable(name, "d", ["lat", "lon"])
            wind.units, wind[:] = "furlong/fortnight", 1


def examples():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert len(blocks) >= 5
    return "".join(blocks)


def test_the_manuals_examples_need_only_the_wheel(python, package, pythons_libraries, tmp_path):
    ending = """
import importlib.metadata
assert triga.__version__ == importlib.metadata.version("triga")
"""
    _, loaded = run_traced(tmp_path, python, "-c", examples() + ending)
    libraries = {path for path in loaded - pythons_libraries if ".cpython-" not in path.name}
    assert {"libopenblas.so.0", "libmpi.so.40"} <= {path.name for path in libraries}
    assert strangers(libraries, package) == set()


def test_the_first_releases_examples_work_unchanged(python, tmp_path):
    run_traced(tmp_path, python, ROOT / "tests/fixtures/manual-0.1/examples.py")


def test_the_command_runs_every_solver_on_only_the_wheel(python, package, pythons_libraries, tmp_path):
    (tmp_path / "m.tra").write_text("1 1 1\n0 0 0 1\n")
    (tmp_path / "m.srew").write_text("1 1\n0 1\n")
    with tarfile.open(tmp_path / "packed.tra.gz", "w:gz") as archive:
        archive.add(tmp_path / "m.tra", "m.tra")
    (tmp_path / "a.mtx").write_text(
        "%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 2\n1 2 1\n2 2 4\n"
    )
    np.save(tmp_path / "a.npy", [[2.0, 1], [0, 4]])
    write_winds(tmp_path / "wind.nc")

    for words in [
        "mdp packed.tra.gz --reward m.srew --discount 0.5",
        "gemm a.npy a.npy -o c.npy",
        "solve a.mtx -o x.npy",
        ADVECT,
        "hydro --example sedov --zones 4 --max-cycles 2",
    ]:
        report, loaded = run_traced(tmp_path, python.with_name("triga"), *words.split(), "--json")
        assert json.loads(report)["ranks"] == 1
    assert np.load(tmp_path / "c.npy").tolist() == [[4, 6], [0, 16]]
    assert np.load(tmp_path / "x.npy") == pytest.approx(1)
    assert {"libarchive", "libnetcdf", "libopenblas", "libudunits2"} <= {
        path.name.split(".")[0] for path in loaded
    }
    assert strangers(loaded - pythons_libraries, package) == set()


def test_the_command_reads_the_wheels_own_units(python, package, tmp_path):
    write_winds(tmp_path / "wind.nc")
    part = package / "share/udunits/udunits2-base.xml"
    aside = part.rename(tmp_path / part.name)
    done = subprocess.run(
        [python.with_name("triga"), *ADVECT.split()], cwd=tmp_path, capture_output=True, text=True
    )
    aside.rename(part)
    assert "UDUNITS-2 cannot read its list of units" in done.stderr


def test_the_carried_libraries_find_one_another(package):
    libraries = list(package.glob("lib/*/*"))
    # No test above has an OpenCL driver to load it for.
    assert "libclblast.so.1" in {path.name for path in libraries}
    found = run("ldd", *libraries, env={"PATH": os.defpath})
    assert "not found" not in found
    assert strangers(map(Path, re.findall(r"=> (\S+)", found)), package) == set()


def test_it_carries_no_fxt_and_no_path_of_this_machine(package):
    for file in (package / "bin/triga", *package.rglob("*.so*")):
        headers = run("objdump", "-p", file)
        assert "libfxt" not in headers
        for folders in re.findall(r"R(?:UN)?PATH +(\S+)", headers):
            assert all(folder.startswith("$ORIGIN") for folder in folders.split(":"))


def test_a_type_checker_knows_the_package(python, tmp_path):
    (tmp_path / "user.py").write_text("""
import numpy as np, triga
count: int = triga.mdp.solve([np.eye(2)], [1, 2], 0.5, devices="cpu").iterations
x = triga.factorize(np.eye(2)).solve(triga.advect([1, 2], 0.5, 1).psi, trans="T")
triga.hydro("sod", cpus="two")  # type: ignore[arg-type]
triga.gemm(x, x).rows  # type: ignore[attr-defined]
""")
    run(sys.executable, "-m", "mypy", "--strict", "--python-executable", python, "user.py", cwd=tmp_path)
