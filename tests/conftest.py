import inspect
import os
import re
from pathlib import Path

import pytest

pytest.register_assert_rewrite("driver")

# Its assertions are rewritten only if it is imported after that.
from driver import ROOT, Triga, published_path  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--launched", action="store_true", help="keep only the tests that start a launcher")


def starts_launcher(item):
    parameters = getattr(getattr(item, "callspec", None), "params", {})
    if "ranks" in parameters:
        return parameters["ranks"] != 1
    text = inspect.getsource(item.function) + repr(parameters)
    return item.path.name == "test_launchers.py" or re.search(r"\branks(=|.: )|mpirun|MPIRUN", text)


def pytest_collection_modifyitems(config, items):
    if config.getoption("--launched"):
        items[:] = filter(starts_launcher, items)


@pytest.fixture(scope="module")
def triga(request, tmp_path_factory):
    program = Path(os.environ.get("TRIGA_PROGRAM", ROOT / "build/triga")).resolve()
    if not program.is_file():
        pytest.exit(f"{program} does not exist; build it, or set TRIGA_PROGRAM", returncode=1)
    triga = Triga(program, tmp_path_factory.mktemp("triga"))
    # Compiled OpenCL kernels are named for their source and device, so all tests of a build can share them.
    if build := os.environ.get("TRIGA_BUILD_DIR"):
        (kernels := Path(build, "test-home/kernels").resolve()).mkdir(parents=True, exist_ok=True)
        (triga.folder / "home").mkdir()
        (triga.folder / "home/kernels").symlink_to(kernels)
    # On a small problem a second worker mostly spins, which doubles the CPU time.
    if request.node.get_closest_marker("one_worker"):
        triga.environment["STARPU_NCPU"] = "1"
    return triga


@pytest.fixture(scope="session")
def published():
    """The folder of public models, which are not ours to ship."""
    return published_path("mdp")
