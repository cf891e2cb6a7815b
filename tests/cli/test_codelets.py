"""`triga-check`, which the GPU bundle relies on to cover every codelet."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("simd", ["baseline", "avx512"])
def test_every_kernel_gives_the_bits_of_its_cpu_loop_on_opencl(triga, simd):
    declared = {
        name
        for folder in ("runtime", "codelets")
        for header in (ROOT / folder).rglob("*.hpp")
        for name in re.findall(r"^TRIGA_KERNEL\(\s*(\w+)", header.read_text(), re.MULTILINE)
    }
    run = subprocess.run(
        [triga.program.with_name("triga-check"), "--devices", "opencl"],
        env=triga.environment | {"TRIGA_SIMD": simd},
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert declared
    assert declared <= {line.split()[0] for line in run.stdout.splitlines()}
