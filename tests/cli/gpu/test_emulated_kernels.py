"""Every kernel's PTX, on an emulated GPU, against its CPU loop."""

import pytest

from driver import declared_kernels
from emulation import BUILD, Emulated, needs_emulator
from kernel_resources import body_names, built_kernels

pytestmark = needs_emulator


# The seed orders the streams, and each launch's blocks and warps.
@pytest.mark.parametrize("seed", ["1", "2", "3"])
def test_every_kernel_gives_the_bits_of_its_cpu_loop(triga, seed, tmp_path):
    launched = tmp_path / "launched"
    settings = {"TRIGA_EMULATOR_SEED": seed, "TRIGA_EMULATOR_LAUNCHED": str(launched)}
    checker = Emulated(triga.program.with_name("triga-check"), triga.folder, **settings)
    lines = checker.run("--devices", "cuda").stdout
    assert declared_kernels() <= {line.split()[0] for line in lines.splitlines()}
    # A case may name a kernel that its task never launches, so this goes by what was compiled and what ran.
    names = body_names({kernel.entry for kernel in built_kernels(BUILD)})
    unchecked = [names[entry] for entry in names.keys() - launched.read_text().split()]
    assert names
    assert unchecked == [], "no case in tools/check/ launches these"
    assert lines.count("within the rounding bound") == len(["dgemm", "sgemm"])
