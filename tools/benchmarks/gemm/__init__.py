"""The speed targets of `triga gemm` and `triga convert`.

The inputs are in the page cache. From .npy files, OpenBLAS has 88% of the processor's time (AMD EPYC,
AVX2). The rest clears new pages and copies files, which the peer's single call has done beforehand. From
text to text OpenBLAS has 62%, parsing 14% and formatting 4%.

Triga's whole command includes starting, its scratch files, and waiting until the result is on disk; SciPy's
time includes no imports and no fsync. A disk that takes 0.9 s for the result has half a second of writing
left after the last product. Narrower last blocks do not shorten the run.
"""

from benchmarks.bench import Row
from benchmarks.gemm import products, text

ROWS: dict[str, Row] = {
    "compute": products.compute,
    "out-of-core": products.out_of_core,
    "text": text.conversions,
    "whole": text.whole_command,
}
