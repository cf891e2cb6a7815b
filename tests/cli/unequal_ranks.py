"""Ranks whose speeds differ in a way that only measuring them can show."""

import shutil

# The models cannot know that one rank has been kept from its vector instructions and its fused multiply-adds.
HOBBLED = [
    "env",
    "GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2_Usable,-FMA_Usable",
    "TRIGA_SIMD=baseline",
]


def forget_models(triga):
    shutil.rmtree(triga.folder / "home/models", ignore_errors=True)
