"""`triga.advect` has the command line's defaults."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mpdata
import triga


@pytest.mark.parametrize(("form", "inflow"), [("density", None), ("mixing-ratio", 0.5)])
def test_a_signed_tracer_in_a_divergent_wind_agrees_with_numpy(form, inflow):
    problem = replace(mpdata.noise((14, 9), "open", signed=True), form=form, inflow=inflow)
    found = triga.advect(problem.psi, problem.courant, 5, boundary="open", form=form, inflow=inflow)
    assert_allclose(found.psi, mpdata.advance(problem, 5, mpdata.Scheme()), atol=1e-12)


def test_a_long_step_of_a_faint_tracer_is_divided():
    psi = mpdata.noise((20,)).psi
    found = triga.advect(1e-200 * psi, 2.5, 2)
    assert found.substeps == 3
    assert_allclose(found.psi * 1e200, triga.advect(psi, 2.5 / 3, 6).psi, atol=1e-12)
    assert np.asarray(found).min() >= 0
