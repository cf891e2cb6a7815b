"""The check of a GPU machine, rehearsed from its bundle on the emulator."""

import re
import shutil
import subprocess

import numpy as np
import pytest

from driver import declared_kernels
from emulation import BUILD, Emulated, needs_emulator
from installations import ROOT, build_folder, can_hide, run

# One of each kind of answer.
CHOSEN = ("advect-2d", "gemm", "solve-cholesky", "poisson")


@pytest.fixture(scope="module")
def archive(triga, tmp_path_factory):
    if not shutil.which("patchelf") or not can_hide():
        pytest.skip("the rehearsal needs patchelf, and mount namespaces")
    folder = tmp_path_factory.mktemp("bundle")
    run(ROOT / "tools/bundle/pack", build_folder(triga), folder)
    return folder / "triga-bundle.tar.gz"


def prove(archive, emulator, *words):
    command = [ROOT / "tools/bundle/prove", archive, emulator, "", "--repeats", "1", *words]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@needs_emulator
def test_in_a_root_with_little_but_bash(archive):
    done = prove(archive, BUILD / "emulator", *CHOSEN)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    start, kernels, shares, hybrid = re.split(r"^\d\. .*", done.stdout, flags=re.M)
    assert "the bundle's glibc" in start
    assert "EMULATED" in start
    assert declared_kernels() <= set(kernels.split())
    for name, peak in zip(CHOSEN, ("copy", "cuBLAS", "cuBLAS", "cuBLAS"), strict=True):
        assert re.search(f"^{name} .*% of {peak} .*EMULATED$", shares, re.M)
        assert re.search(f"^{name} .*not judged: EMULATED$", hybrid, re.M)


@needs_emulator
def test_without_cublas_its_comparisons_fail(archive, tmp_path):
    for library in (BUILD / "emulator").glob("libcudart.*"):
        (tmp_path / library.name).symlink_to(library)
    done = prove(archive, tmp_path, "kernels", "shares", "advect-2d", "gemm")
    assert done.returncode == 1
    assert re.search("^dgemm.* NOT RUN: .*cuBLAS", done.stdout, re.M)
    assert "FAILED or NOT RUN: kernels: triga-check; shares: cuBLAS; shares: gemm.\n" in done.stdout


@needs_emulator
def test_without_a_gpu_it_fails(archive):
    bundle = archive.with_name("triga-bundle")
    output = Emulated(bundle / "run", archive.parent, gpus=0).run("kernels", status=1).stdout
    assert "this machine's glibc" in output
    assert re.search("^CUDA +FAILED", output, re.M)


def is_accepted(triga, kind, array):
    np.save(triga.folder / "answer.npy", array)
    words = [triga.program.with_name("triga-reference"), kind, str(len(array)), triga.folder / "answer.npy"]
    return subprocess.run(words, capture_output=True, check=False).returncode == 0


def test_the_reference_knows_the_product(triga):
    triga.run("gemm", "--example", 37, "--devices", "cpu", "-o", "product.npy")
    product = np.load(triga.folder / "product.npy")
    assert is_accepted(triga, "product", product)
    assert not is_accepted(triga, "product", product.T.copy())
    assert not is_accepted(triga, "product", product[:, :-1].copy())
    for error in (1, 1e-9, np.nan, np.inf):
        wrong = product.copy()
        wrong[36, 20] += error
        assert not is_accepted(triga, "product", wrong)


def test_the_reference_knows_the_solution(triga):
    for last, is_right in ((1 + 1e-12, True), (1 + 1e-9, False), (np.nan, False)):
        assert is_accepted(triga, "ones", np.array([1, 1, last])) == is_right
