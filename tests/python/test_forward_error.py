"""`factorize` refines, estimates and refuses as `triga solve` does."""

import numpy as np
import pytest
import scipy.sparse

import triga


def beam(size):
    second = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(size, size))
    return (second @ second).tocsr()


def test_a_solve_is_refined_and_leaves_its_forward_error():
    matrix = beam(20000)
    factors, b = triga.factorize(matrix), matrix @ np.ones(20000)
    assert abs(factors.matvec(b) - 1).max() > 1e-6
    assert factors.forward_error is None
    assert abs(factors.solve((1 + 2j) * b) / (1 + 2j) - 1).max() <= factors.forward_error < 1e-13


def test_a_solution_with_no_correct_digits_is_an_error_or_a_warning():
    matrix = beam(200000)
    b = matrix @ np.ones(200000)
    with pytest.raises(triga.Error, match=r"no correct digits|working precision"):
        triga.factorize(matrix).solve(b)
    factors = triga.factorize(matrix, accept_ill_conditioned=True)
    with pytest.warns(RuntimeWarning, match="no correct digits"):
        x = factors.solve(b)
    assert abs(x - 1).max() <= factors.forward_error * abs(x).max()
