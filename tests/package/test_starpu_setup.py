"""tools/setup/starpu chooses a release that its patches fit, and builds it once."""

import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from driver import ROOT

PATCH = """Subject: a reason

--- a/source.c
+++ b/source.c
@@ -1,3 +1,3 @@
 before
-old
+patched
 after
"""
FITS = "before\nold\nafter\n"
REWRITTEN = "before\nother\nafter\n"
FITS_WITH_FUZZ = "moved\nold\nafter\n"


class Setup:
    """The real script, with a recipe that only copies its source, and an archive in a folder."""

    def __init__(self, folder):
        self.folder = folder
        self.scripts = shutil.copytree(
            ROOT / "tools/setup", folder / "tools/setup", ignore=shutil.ignore_patterns("*.patch")
        )
        self.patch = self.scripts / "starpu-recipe/patches/1-only.patch"
        self.patch.write_text(PATCH)
        (self.scripts / "starpu-recipe/build").write_text('#!/bin/sh\ncp -r . "$1"\n')
        (self.scripts / "debian-source").write_text(f'#!/bin/sh\nls "{folder}/$2"/*.tar.gz\n')

    def publish(self, suite, version, source):
        tree = self.folder / suite / "starpu"
        tree.mkdir(parents=True)
        (tree / "source.c").write_text(source)
        (tree / "version").write_text(version)
        path = tree.with_name(f"starpu_{version}.orig.tar.gz")
        with tarfile.open(path, "w:gz") as archive:
            archive.add(tree, tree.name)
        return path

    def run(self, *words, status=0, **settings):
        environment = {
            "PATH": os.environ["PATH"],
            "PKG_CONFIG_LIBDIR": "",
            "TRIGA_CACHE": self.folder / "cache",
        }
        done = subprocess.run(
            [self.scripts / "starpu", *words], env=environment | settings, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        self.said = done.stderr
        return Path(done.stdout.strip())

    def built(self):
        return list(self.folder.glob("cache/*/complete"))


@pytest.fixture
def setup(tmp_path):
    return Setup(tmp_path)


def test_the_newest_release_is_patched_and_built_once(setup):
    setup.publish("forky", "1.4.10", FITS)
    setup.publish("trixie", "1.4.7", FITS)
    prefix = setup.run()
    assert (prefix / "version").read_text() == "1.4.10"
    assert (prefix / "source.c").read_text() == "before\npatched\nafter\n"
    assert (setup.run(), setup.said) == (prefix, "")


@pytest.mark.parametrize(
    ("newest", "reason"),
    [
        (("1.4.11", REWRITTEN), "1-only.patch does not apply to starpu_1.4.11"),
        (("1.4.11", FITS_WITH_FUZZ), "1-only.patch does not apply to starpu_1.4.11"),
        (("1.5.0", FITS), "is not StarPU 1.4"),
        (None, "download failed"),
    ],
)
def test_the_stable_release_stands_in(setup, newest, reason):
    if newest:
        setup.publish("forky", *newest)
    setup.publish("trixie", "1.4.7", FITS)
    prefix = setup.run()
    assert reason in setup.said
    assert (prefix / "version").read_text() == "1.4.7"
    assert "patched" in (prefix / "source.c").read_text()


def test_nothing_is_built_when_no_release_fits(setup):
    setup.publish("forky", "1.4.11", REWRITTEN)
    setup.publish("trixie", "1.4.7", REWRITTEN)
    setup.run(status=1)
    assert "no StarPU 1.4 that the patches fit" in setup.said
    assert not setup.built()


def test_a_named_archive_is_not_replaced_by_another(setup):
    setup.publish("trixie", "1.4.7", FITS)
    setup.run(status=1, TRIGA_STARPU_TARBALL=setup.publish("own", "1.4.3", REWRITTEN))
    assert "1-only.patch does not apply to starpu_1.4.3" in setup.said
    assert not setup.built()


def test_the_simulators_build_is_of_the_same_release(setup):
    setup.publish("forky", "1.4.10", FITS)
    first = setup.run(TRIGA_STARPU_TARBALL=setup.publish("own", "1.4.3", FITS))
    second = setup.run("simgrid")
    assert second != first
    assert (second / "version").read_text() == "1.4.3"


def test_a_changed_patch_gets_a_prefix_of_its_own(setup):
    setup.publish("forky", "1.4.10", FITS)
    first = setup.run()
    setup.patch.write_text(PATCH.replace("patched", "improved"))
    assert "improved" in (setup.run() / "source.c").read_text()
    assert "patched" in (first / "source.c").read_text()


def test_each_mpi_gets_a_prefix_of_its_own(setup, tmp_path):
    setup.publish("forky", "1.4.10", FITS)
    usual = setup.run()
    wrapper = tmp_path / "bin/mpicc"
    wrapper.parent.mkdir()
    wrapper.write_text("#!/bin/sh\necho gcc -I/opt/mpich/include -lmpich\n")
    wrapper.chmod(0o755)
    other = setup.run(PATH=f"{wrapper.parent}:{os.environ['PATH']}")
    assert other != usual
    assert (other / "complete").exists()
    assert (setup.run(), setup.said) == (usual, "")


def test_the_real_patches_fit_the_stable_release(tmp_path):
    fetch = [ROOT / "tools/setup/debian-source", "starpu", "trixie", tmp_path]
    fetched = subprocess.run(fetch, capture_output=True, text=True)
    if fetched.returncode != 0:
        pytest.skip("Debian's source archive cannot be reached")
    subprocess.run(["tar", "-xf", fetched.stdout.strip(), "--strip-components=1"], cwd=tmp_path, check=True)
    patches = sorted(ROOT.glob("tools/setup/starpu-recipe/patches/*.patch"))
    assert patches
    for patch in patches:
        subprocess.run(
            ["patch", "-p1", "--fuzz=0", "--forward", "--batch", "-i", patch], cwd=tmp_path, check=True
        )
