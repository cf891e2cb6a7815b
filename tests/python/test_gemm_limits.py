"""Products at the edge of the precision, and into a file that is also read."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import triga


def test_factors_need_not_fit_single_precision():
    large, small = np.full((2, 2), 1e25, np.float32), np.full((2, 2), 1e-25, np.float32)
    twos = np.full((2, 2), 2, np.float32)
    assert_allclose(triga.gemm(large, large, alpha=1e-50), twos, rtol=1e-6, strict=True)
    assert_allclose(triga.gemm(small, small, alpha=1e50), twos, rtol=1e-6, strict=True)


def test_overflow_is_an_error():
    large = np.full((2, 2), 1e25, np.float32)
    with pytest.raises(triga.InputError, match="too large for single precision"):
        triga.gemm(large, large)


def test_the_output_may_be_another_map_of_an_operands_file(tmp_path):
    a, path = np.random.default_rng(0).integers(-4, 5, (500, 500)).astype(float), tmp_path / "a.npy"
    np.save(path, a)
    operand = np.load(path, mmap_mode="r")
    triga.gemm(operand, operand, out=np.load(path, mmap_mode="r+"), memory="1M")
    assert_array_equal(np.load(path), a @ a)
