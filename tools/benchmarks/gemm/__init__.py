"""The speed targets of `triga gemm` and `triga convert`."""

from benchmarks.bench import Row
from benchmarks.gemm import products, text

ROWS: dict[str, Row] = {
    "compute": products.compute,
    "out-of-core": products.out_of_core,
    "text": text.conversions,
    "whole": text.whole_command,
}
