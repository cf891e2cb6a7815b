"""The wheel, made by pip from the finished build, in an environment of its own."""

import os
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip = (sys.executable, "-m", "pip", "--disable-pip-version-check")
    offline = ("--no-index", "--no-deps")
    stand_in = "--config-settings=cmake.source-dir=tests/python/prebuilt"
    run(*pip, "wheel", *offline, "--no-build-isolation", stand_in, "--wheel-dir", folder, ROOT)
    venv.create(folder / "environment", symlinks=True)
    python = folder / "environment/bin/python"
    run(*pip, "--python", python, "install", *offline, *folder.glob("triga-*.whl"))
    # NumPy and SciPy are borrowed.
    packages = next(folder.glob("environment/lib/*/site-packages"))
    (packages / "tests.pth").write_text(sysconfig.get_path("purelib"))
    return python


def examples():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert len(blocks) >= 5
    return "".join(blocks)


def test_the_manuals_examples_run_on_nothing_from_the_checkout_or_the_cache(python, tmp_path):
    ending = """
import importlib.metadata
assert triga.__version__ == importlib.metadata.version("triga")
print(open("/proc/self/maps").read())
"""
    environment = {"PATH": os.defpath, "HOME": str(tmp_path)}
    mapped = set(re.findall(r"/\S+", run(python, "-c", examples() + ending, cwd=tmp_path, env=environment)))
    package = next(python.parents[1].glob("lib/*/site-packages/triga"))
    assert not [name for name in mapped if name.startswith((str(ROOT), os.environ["TRIGA_BUILD_DIR"]))]
    for library in package.rglob("*.so*"):
        for search_path in re.findall(r"R(?:UN)?PATH +(\S+)", run("objdump", "-p", library)):
            assert search_path.startswith("$ORIGIN")
            assert not re.search(f"starpu-1.4-r|{re.escape(str(ROOT))}", search_path)
    if carried := set(map(str, package.glob("lib/libstarpu*"))):
        assert {name for name in mapped if "libstarpu" in name} == carried


def test_a_type_checker_knows_the_package(python, tmp_path):
    (tmp_path / "user.py").write_text("""
import numpy as np, triga
count: int = triga.mdp.solve([np.eye(2)], [1, 2], 0.5, devices="cpu").iterations
x = triga.factorize(np.eye(2)).solve(triga.advect([1, 2], 0.5, 1).psi, trans="T")
triga.hydro("sod", cpus="two")  # type: ignore[arg-type]
triga.gemm(x, x).rows  # type: ignore[attr-defined]
""")
    run(sys.executable, "-m", "mypy", "--strict", "--python-executable", python, "user.py", cwd=tmp_path)
