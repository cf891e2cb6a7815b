"""`triga advect` gives MPDATA's answer, and that answer has the properties that MPDATA promises."""

import runpy
from dataclasses import replace

import numpy as np
import pytest

import mpdata
from advect_driver import advect, psi_after
from driver import published_path
from mpdata import Problem, Scheme, noise, solenoidal

pytestmark = pytest.mark.one_worker
PLAIN_SCHEMES = [
    Scheme(1),
    Scheme(2),
    Scheme(4),
    Scheme(2, nonoscillatory=True),
    Scheme(3, nonoscillatory=True),
    Scheme(3, infinite_gauge=True),
    Scheme(2, nonoscillatory=True, infinite_gauge=True),
]
OTHER_SCHEMES = [
    Scheme(2, variable_sign=True),
    Scheme(3, nonoscillatory=True, variable_sign=True),
    Scheme(2, infinite_gauge=True, divergent_flow=True),
]


def label(value):
    return "".join(value.flags()[1:]) if isinstance(value, Scheme) else None


@pytest.mark.parametrize("scheme", PLAIN_SCHEMES, ids=label)
@pytest.mark.parametrize("shape", [(37, 53), (11, 7, 13)], ids=str)
def test_it_agrees_with_the_independent_oracle(triga, tmp_path, shape, scheme):
    oracle = runpy.run_path(str(published_path("../reference/mpdata.py")))["advance"]
    problem = solenoidal(shape, signed=scheme.infinite_gauge)
    psi = psi_after(
        triga, *problem.save(tmp_path / "in.npz"), "--steps", 7, *scheme.flags(), "--tile-size", "8K"
    )
    expected = oracle(
        problem.psi, problem.courant, 7, scheme.iterations, scheme.nonoscillatory, scheme.infinite_gauge
    )
    np.testing.assert_allclose(psi, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("scheme", PLAIN_SCHEMES + OTHER_SCHEMES, ids=label)
@pytest.mark.parametrize(
    ("shape", "boundaries", "signed", "g"),
    [
        ((61,), "open", False, True),
        ((19, 23), "open,wall", True, False),
        ((6, 5, 7), "wall,open,periodic", False, True),
    ],
    ids=str,
)
def test_every_option_and_boundary_agrees_with_numpy(triga, tmp_path, shape, boundaries, signed, g, scheme):
    problem = noise(shape, boundaries, signed, g)
    flags = ("--steps", 3, "--steps-per-exchange", 2, "--tile-size", "2K", *scheme.flags())
    psi = psi_after(triga, *problem.save(tmp_path / "in.npz"), *flags)
    np.testing.assert_allclose(psi, mpdata.advance(problem, 3, scheme), rtol=0, atol=1e-12)


@pytest.mark.parametrize("scheme", [Scheme(), Scheme(3, nonoscillatory=True)], ids=label)
@pytest.mark.parametrize(
    ("problem", "form", "inflow"),
    [
        (noise((61,), "open"), "mixing-ratio", None),
        (noise((19, 23), "wall,open", g=True), "mixing-ratio", 0.25),
        (noise((6, 5, 7), "open,wall,open", signed=True), "mixing-ratio", None),
        (noise((9, 70), "open"), "density", -0.5),
    ],
)
def test_forms_and_inflows_agree_with_numpy(triga, tmp_path, problem, form, inflow, scheme):
    problem = replace(problem, form=form, inflow=inflow)
    psi = psi_after(triga, *problem.save(tmp_path / "in.npz"), "--steps", 4, *scheme.flags())
    np.testing.assert_allclose(psi, mpdata.advance(problem, 4, scheme), rtol=0, atol=1e-12)


def cone():
    x, y = np.indices((101, 101))
    return 1 + 4 * np.maximum(0, 1 - np.hypot(x - 50, y - 75) / 15), 3768 * 0.1


def sphere():
    centre = 50 + np.array([-1, 1, 1]) * 25 / np.sqrt(3)
    radius = np.linalg.norm(np.moveaxis(np.indices((59, 59, 59)), 0, -1) * 100 / 58 - centre, axis=-1)
    return 4.0 * (radius <= 15), 556 * 0.036 * np.pi


# From libmpdata++'s test data for Jaruga et al. 2015 (doi:10.5194/gmd-8-1005-2015).
@pytest.mark.parametrize(
    ("example", "flags", "figures"),
    [
        (cone, "", (0.86381076, 3.54697914, 0.00037726)),
        (cone, "--nonoscillatory", (1, 3.52544410, 0.00036731)),
        (cone, "--nonoscillatory --infinite-gauge", (1, 4.25518091, 0.00026658)),
        (sphere, "--iterations 1", (0, 1.72131033, 0.00567238)),
        (sphere, "", (0, 4.94170863, 0.00367407)),
        (sphere, "--nonoscillatory", (0, 3.99999989, 0.00365567)),
        (sphere, "--infinite-gauge", (-1.01495101, 6.16075462, 0.00328204)),
        (sphere, "--nonoscillatory --infinite-gauge", (0, 3.99999978, 0.00281070)),
    ],
)
def test_the_examples_give_the_published_figures(triga, example, flags, figures):
    start, duration = example()
    arrays, report = advect(triga, "--example", example.__name__, *flags.split())
    error = np.sqrt(np.mean((arrays["psi"] - start) ** 2)) / duration
    assert (report["result"]["min"], report["result"]["max"], error) == pytest.approx(
        figures, abs=6e-9, rel=0
    )


@pytest.mark.parametrize("boundaries", ["periodic", "wall"])
def test_mass_is_conserved_and_the_field_stays_positive(triga, tmp_path, boundaries):
    problem = noise((31, 29), boundaries, g=True)
    arrays, report = advect(triga, *problem.save(tmp_path / "in.npz"), "--steps", 300, "--iterations", 3)
    g = problem.others["g_factor"]
    assert np.sum(g * arrays["psi"]) == pytest.approx(np.sum(g * problem.psi), rel=1e-14)
    assert abs(report["result"]["mass_change"]) < 1e-14
    assert report["result"]["min"] == arrays["psi"].min() >= 0


def test_the_mass_that_leaves_by_an_open_edge_is_reported(triga, tmp_path):
    problem = noise((31, 29), "open", g=True)
    arrays, report = advect(triga, *problem.save(tmp_path / "in.npz"), "--steps", 20)
    g = problem.others["g_factor"]
    change = np.sum(g * arrays["psi"]) / np.sum(g * problem.psi) - 1
    assert report["result"]["mass_change"] == pytest.approx(change, rel=1e-9)
    assert abs(change) > 1e-4


@pytest.mark.parametrize("background", [1, -0.5])
def test_only_the_limiter_prevents_new_extrema(triga, tmp_path, background):
    psi = np.full((32, 32), float(background))
    psi[8:16, 8:16] += 1
    problem = Problem(psi, [np.full((33, 32), 0.3), np.full((32, 33), -0.15)], ["periodic"] * 2)
    run = (*problem.save(tmp_path / "in.npz"), "--steps", 30, "--iterations", 3)
    limited, free = psi_after(triga, *run, "--nonoscillatory"), psi_after(triga, *run)
    assert background - 1e-14 <= limited.min() < limited.max() <= background + 1 + 1e-14
    assert np.ptp(free) > 1.01


def order(errors):
    return np.log2(errors[0] / errors[1])


@pytest.mark.parametrize(("iterations", "expected"), [(1, 1), (2, 2)])
def test_a_diagonal_flow_converges_at_the_order_of_the_scheme(triga, tmp_path, iterations, expected):
    def error(n):
        x, y = np.indices((n, n)) * 2 * np.pi / n
        winds = [np.full((n + 1, n), 0.25), np.full((n, n + 1), 0.25)]
        problem = Problem(3 + np.sin(x + y) + np.cos(y), winds, ["periodic"] * 2)
        psi = psi_after(
            triga, *problem.save(tmp_path / "in.npz"), "--steps", 4 * n, "--iterations", iterations
        )
        return np.abs(psi - problem.psi).mean()

    assert order([error(96), error(192)]) == pytest.approx(expected, abs=0.15)


@pytest.mark.parametrize(
    "flags", ["", "--divergent-flow", "--infinite-gauge", "--divergent-flow --infinite-gauge"]
)
def test_a_divergent_flow_converges_at_second_order(triga, tmp_path, flags):
    def error(n):
        # With u = sin x, tan(x/2) grows as exp(t), so a uniform field becomes 1 / (cosh t + cos x sinh t).
        dx, steps = 2 * np.pi / n, n // 4
        x, time = (np.arange(n) + 0.5) * dx, steps * 0.4 * dx
        problem = Problem(np.ones(n), [0.4 * np.sin(np.arange(n + 1) * dx)], ["periodic"])
        psi = psi_after(triga, *problem.save(tmp_path / "in.npz"), "--steps", steps, *flags.split())
        return np.abs(psi - 1 / (np.cosh(time) + np.cos(x) * np.sinh(time))).mean()

    assert order([error(256), error(512)]) > 1.85


def test_tracers_in_one_run_are_as_they_are_alone(triga, tmp_path):
    problem = noise((23, 17))
    problem.others["psi_signed"] = noise((23, 17), signed=True).psi
    run = (*problem.save(tmp_path / "in.npz"), "--steps", 9)
    together, report = advect(triga, *run)
    assert [tracer["name"] for tracer in report["result"]["tracers"]] == ["psi", "psi_signed"]
    for name, psi in together.items():
        assert advect(triga, *run, "--tracer", name)[0][name].tobytes() == psi.tobytes()


def test_single_precision_is_close_to_double(triga, tmp_path):
    problem = noise((9, 10, 11), "open")
    psi = psi_after(triga, *problem.save(tmp_path / "in.npz"), "--steps", 5, "--precision", "single")
    assert psi.dtype == np.float32
    np.testing.assert_allclose(psi, mpdata.advance(problem, 5, Scheme()), rtol=0, atol=2e-6)


@pytest.mark.parametrize(("flags", "substeps"), [("", 2), ("--substep", 4)])
def test_substeps_are_shorter_steps(triga, tmp_path, flags, substeps):
    psi = noise((40,)).psi
    fast = Problem(psi, [np.full(41, 1.8)], ["periodic"])
    arrays, report = advect(triga, *fast.save(tmp_path / "in.npz"), "--steps", 3, *flags.split())
    assert report["result"]["substeps"] == substeps
    slow = Problem(psi, [np.full(41, 1.8 / substeps)], ["periodic"])
    np.testing.assert_allclose(
        arrays["psi"], mpdata.advance(slow, 3 * substeps, Scheme()), rtol=0, atol=1e-12
    )
