"""Runs programs on emulated GPUs."""

import json
import os
from pathlib import Path

import pytest

from driver import ROOT, Triga

BUILD = Path(os.environ.get("TRIGA_BUILD_DIR", ROOT / "build")).resolve()

needs_emulator = pytest.mark.skipif(
    not (BUILD / "emulator/libcublas.so").exists(),
    reason="the GPU emulator needs a build with tests and CUDA 13, and without sanitizers",
)


class Emulated(Triga):
    """A program under `tools/emulate-gpu`. Each rank sees all the GPUs."""

    def __init__(self, program, folder, gpus=1, **environment):
        super().__init__(program, folder)
        self.gpus = gpus
        del self.environment["CUDA_VISIBLE_DEVICES"]
        # With StarPU's suballocator, an address beyond one buffer could lie in the next.
        self.environment |= {"TRIGA_BUILD_DIR": str(BUILD), "STARPU_SUBALLOCATOR": "0"} | environment

    def start(self, *arguments, flags=(), **how):
        under = (ROOT / "tools/emulate-gpu", "--gpus", self.gpus, *flags, "--")
        return super().start(*arguments, under=under, **how)

    def run(self, *arguments, status=0, **how):
        run = super().run(*arguments, status=status, **how)
        # The program may have passed over an error.
        assert status != 0 or "emulator:" not in run.stderr, run.stderr
        return run

    def counters(self, *arguments, **how):
        file = self.folder / "counters.json"
        file.unlink(missing_ok=True)
        self.run(*arguments, flags=("--counters", file), **how)
        return json.loads(file.read_text())
