"""`triga-check`, which the GPU bundle relies on to cover every codelet."""

import shutil
import subprocess

import pytest

from driver import declared_kernels

OCLGRIND = pytest.param(
    ("oclgrind", "--data-races", "--uniform-writes", "--log", "oclgrind.log"),
    marks=pytest.mark.skipif(not shutil.which("oclgrind"), reason="oclgrind is not installed"),
)


@pytest.mark.parametrize(
    "under", [(), ("env", "TRIGA_SIMD=baseline"), OCLGRIND], ids=["pocl", "baseline", "oclgrind"]
)
def test_every_kernel_gives_the_bits_of_its_cpu_loop_on_opencl(triga, tmp_path, under):
    run = subprocess.run(
        [
            *under,
            triga.program.with_name("triga-check"),
            "--devices",
            "opencl",
            *["--own-kernels"] * bool(under),
        ],
        env=triga.environment,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert [log.read_text() for log in tmp_path.iterdir()] == ([""] if "oclgrind" in under else [])
    assert declared_kernels() <= {line.split()[0] for line in run.stdout.splitlines()}
    assert under or run.stdout.count("within the rounding bound") == len(["dgemm", "sgemm"])
