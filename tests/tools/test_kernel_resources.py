"""No CUDA kernel spills registers or starves a multiprocessor of warps."""

import re
import subprocess

import pytest

from driver import ROOT
from emulation import BUILD
from kernel_resources import SHARED_KIB, Kernel, block_threads, body_names, built_kernels, parse_report

CACHE = BUILD / "CMakeCache.txt"
NVCC = re.search(r"^CUDAToolkit_NVCC_EXECUTABLE:\w+=(/.*)", CACHE.read_text() if CACHE.exists() else "", re.M)

pytestmark = pytest.mark.skipif(not NVCC, reason="this build has no CUDA")

# 1,024 threads may have 64 registers each, which cannot hold these numbers.
GREEDY = """extern "C" __global__ void __launch_bounds__(1024) greedy(volatile double* x) {
  __shared__ volatile char staged[4096];
  double kept[48];
  _Pragma("unroll") for (int i = 0; i < 48; ++i) kept[i] = x[i] + staged[threadIdx.x];
  _Pragma("unroll") for (int i = 0; i < 48; ++i) x[i] = kept[47 - i];
}"""


@pytest.mark.parametrize("architecture", SHARED_KIB)
def test_no_kernel_spills_and_each_keeps_8_warps(architecture):
    kernels = built_kernels(BUILD)
    names = body_names({kernel.entry for kernel in kernels})
    own = [kernel for kernel in kernels if kernel.architecture == architecture]
    assert {kernel.entry for kernel in own} == names.keys() != set()
    assert [names[kernel.entry] for kernel in own if kernel.spill_bytes] == []
    assert [names[kernel.entry] for kernel in own if kernel.resident_warps(block_threads(kernel)) < 8] == []


def test_a_spill_is_seen(tmp_path):
    (tmp_path / "greedy.cu").write_text(GREEDY)
    words = [
        ROOT / "tools/setup/keep-ptxas-report",
        NVCC[1],
        "-arch=sm_90",
        "-cubin",
        "greedy.cu",
        "-o",
        "out",
    ]
    assert subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True).stderr == ""
    (kernel,) = parse_report((tmp_path / "out.ptxas").read_text())
    assert (kernel.entry, kernel.architecture, kernel.static_shared_bytes) == ("greedy", "sm_90", 4096)
    assert 0 < kernel.registers <= 64
    assert kernel.spill_bytes > 0


# The answers are those of the toolkit's cuda_occupancy.h.
@pytest.mark.parametrize(
    ("architecture", "registers", "shared_bytes", "threads", "warps"),
    [
        ("sm_90", 255, 0, 128, 8),
        ("sm_90", 255, 0, 160, 5),
        ("sm_90", 168, 0, 256, 8),
        ("sm_90", 72, 0, 128, 28),
        ("sm_90", 16, 0, 32, 32),
        ("sm_90", 32, 49152, 64, 8),
        ("sm_80", 32, 49152, 64, 6),
    ],
)
def test_resident_warps(architecture, registers, shared_bytes, threads, warps):
    assert Kernel("", architecture, registers, 0, 0, shared_bytes).resident_warps(threads) == warps
