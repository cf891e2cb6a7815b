"""Installs the build under test, and runs programs where the checkout and the cache are gone."""

import functools
import os
import subprocess
from pathlib import Path

import pytest

from driver import ROOT, Triga

CACHE = Path(
    os.environ.get("TRIGA_CACHE", Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "triga")
)
FIRST_MANUAL = ROOT / "tests/fixtures/manual-0.1"
COVER = (
    'while [[ $1 != -- ]]; do [[ ! -d $1 ]] || mount -t tmpfs empty "$1" || exit; shift; done; exec "${@:2}"'
)
OWN_MOUNTS = ("unshare", "--map-root-user", "--mount")


def run(*words, **how):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, check=False, **how)
    assert done.returncode == 0, f"{' '.join(done.args)}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def build_folder(triga):
    if not (triga.program.parent / "cmake_install.cmake").is_file():
        pytest.skip(f"{triga.program} is not in a build folder")
    return triga.program.parent


def install_and_move(triga, folder):
    run("cmake", "--install", build_folder(triga), "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@functools.cache
def can_hide():
    trial = [*OWN_MOUNTS, "mount", "-t", "tmpfs", "empty", ROOT]
    return subprocess.run(trial, capture_output=True, check=False).returncode == 0


def hiding(*more):
    """The start of a command that sees these, the checkout and the cache empty, where that is allowed."""
    return (*OWN_MOUNTS, "bash", "-c", COVER, "cover", ROOT, CACHE, *more, "--") if can_hide() else ()


class Stranded(Triga):
    """A program on a machine without the checkout, the cache or a CUDA toolkit."""

    quick_start = False

    def __init__(self, program, folder, *hidden):
        super().__init__(program, folder)
        toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")).resolve()
        self.cover = hiding(*hidden, *([toolkit] if "cuda" in toolkit.name else []))
        self.environment.pop("LD_LIBRARY_PATH", None)

    def start(self, *arguments, ranks=1):
        launcher = ["mpirun", "--oversubscribe", "-n", ranks] if ranks > 1 else []
        # The whole job has one namespace, so that its ranks can share memory.
        return Triga.start(self, *arguments, under=(*self.cover, *launcher))

    def libraries(self):
        """Where the loader finds each, with nothing hidden."""
        lines = (line.strip().rsplit(" (", 1)[0] for line in run("ldd", self.program).splitlines())
        return {
            name: Path(path).resolve() for name, _, path in (line.partition(" => ") for line in lines) if path
        }
