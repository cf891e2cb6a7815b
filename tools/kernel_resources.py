"""Prints what each CUDA kernel takes of a multiprocessor, as ptxas reported it during the build.

usage: python3 tools/kernel_resources.py [BUILD]
"""

import json
import math
import re
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# A multiprocessor's shared memory, by architecture.
SHARED_KIB = {"sm_80": 164, "sm_90": 228}


@dataclass(frozen=True)
class Kernel:
    entry: str
    architecture: str
    registers: int
    stack_bytes: int
    spill_bytes: int
    static_shared_bytes: int

    def resident_warps(self, block_threads: int) -> int:
        """Without dynamic shared memory, which a launch chooses."""
        block_warps = math.ceil(block_threads / 32)
        # Each quarter of a multiprocessor has 16,384 registers, and gives them to warps 256 at a time.
        by_registers = 4 * (16384 // (256 * math.ceil(32 * self.registers / 256))) // block_warps
        # The driver takes 1 KiB for each block.
        block_bytes = 128 * math.ceil(self.static_shared_bytes / 128) + 1024
        by_shared_memory = SHARED_KIB[self.architecture] * 1024 // block_bytes
        return block_warps * min(by_registers, by_shared_memory, 64 // block_warps, 32)


def parse_report(text: str) -> list[Kernel]:
    def numbers(part: str, unit: str) -> list[int]:
        return [int(number) for number in re.findall(rf"(\d+) {unit}", part)]

    parts = re.split(r"Compiling entry function '(\w+)' for '(\w+)'", text)[1:]
    return [
        Kernel(
            entry,
            architecture,
            registers=numbers(part, "registers")[0],
            stack_bytes=max(numbers(part, "bytes stack frame")),
            # The functions that it calls have lines of their own.
            spill_bytes=max(numbers(part, "bytes spill")),
            static_shared_bytes=sum(numbers(part, "bytes smem")),
        )
        for entry, architecture, part in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]


def built_kernels(build: Path) -> list[Kernel]:
    """Those of Triga's libraries. The folder may also hold the reports of sources that are gone."""
    kernels = []
    for unit in json.loads((build / "compile_commands.json").read_text()):
        if unit["file"].endswith(".cu") and "/CMakeFiles/triga_" in unit["command"]:
            output = re.findall(r' -o (?:"([^"]*)"|(\S+))', unit["command"])[0]
            kernels += parse_report(Path(unit["directory"], "".join(output) + ".ptxas").read_text())
    return kernels


def body_names(entries: set[str]) -> dict[str, str]:
    """The function that each entry runs, such as `run_stage<double>`."""
    order = sorted(entries)
    names = subprocess.run(["c++filt", *order], input="", capture_output=True, text=True, check=True).stdout
    return {
        entry: body[1]
        if (body := re.search(r"<&\(?(?:void )?(?:\w+::)*([^(]+?)(?:\(|, triga|, int)", name))
        else name
        for entry, name in zip(order, names.splitlines(), strict=True)
    }


def block_threads(kernel: Kernel) -> int:
    """As the launcher's source gives them: the most for a kernel of blocks, and the same for all others."""
    header, name = (
        ("runtime/codelet.hpp", "most_threads")
        if "run_blocks" in kernel.entry
        else ("runtime/kernel/define_cuda.cuh", "threads_per_block")
    )
    return int(re.findall(rf"\b{name} = (\d+);", (ROOT / header).read_text())[0])


def print_table(kernels: list[Kernel]) -> None:
    names = body_names({kernel.entry for kernel in kernels})
    row = "{:<36} {:<6} {:>9} {:>11} {:>11} {:>5}"
    print(row.format("function", "for", "registers", "stack bytes", "spill bytes", "warps"))
    for kernel in sorted(kernels, key=lambda kernel: -kernel.registers):
        warps = kernel.resident_warps(block_threads(kernel)) if kernel.architecture in SHARED_KIB else "-"
        figures = kernel.registers, kernel.stack_bytes, kernel.spill_bytes, warps
        print(row.format(names[kernel.entry], kernel.architecture, *figures))


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "build"
    try:
        found = built_kernels(folder)
    except FileNotFoundError as error:
        sys.exit(f"{error.filename} does not exist; build Triga first")
    if not found:
        sys.exit(f"{folder} has no machine code for CUDA")
    print_table(found)
