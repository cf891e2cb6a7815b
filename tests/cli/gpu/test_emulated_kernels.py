"""Every kernel's PTX, on an emulated GPU, against its CPU loop."""

import pytest

from driver import declared_kernels
from emulation import Emulated, needs_emulator

pytestmark = needs_emulator


# The seed orders the streams, and each launch's blocks and warps.
@pytest.mark.parametrize("seed", ["1", "2", "3"])
def test_every_kernel_gives_the_bits_of_its_cpu_loop(triga, seed):
    checker = Emulated(triga.program.with_name("triga-check"), triga.folder, TRIGA_EMULATOR_SEED=seed)
    lines = checker.run("--devices", "cuda").stdout
    assert declared_kernels() <= {line.split()[0] for line in lines.splitlines()}
    assert lines.count("within the rounding bound") == len(["dgemm", "sgemm"])
