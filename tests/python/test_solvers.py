"""Each solver against NumPy, SciPy or a reference that shares no code with it."""

import re
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from numpy.testing import assert_allclose, assert_array_equal

import mpdata
import triga
from arrays import LAYOUTS, SPARSE_FORMS, lattice

layouts = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
sparse_forms = pytest.mark.parametrize("form", SPARSE_FORMS.values(), ids=SPARSE_FORMS)


def small_numbers(*shape):
    return np.random.default_rng(shape).integers(-8, 9, shape) / 4


def model(states=13, actions=3):
    random = np.random.default_rng(states)
    transitions = random.multinomial(8, np.full(states, 1 / states), (actions, states)) / 8
    return transitions, random.integers(0, 4096, (states, actions)) / 512


def policy_iteration(transitions, rewards, discount):
    states = np.arange(len(rewards))
    policy = rewards.argmax(axis=1)
    while True:
        chain = np.eye(len(states)) - discount * transitions[policy, states]
        values = np.linalg.solve(chain, rewards[states, policy])
        better = (rewards + discount * (transitions @ values).T).argmax(axis=1)
        if np.array_equal(better, policy):
            return values, policy
        policy = better


def assert_optimal(found, transitions, rewards, discount=0.9):
    values, policy = policy_iteration(transitions, rewards, discount)
    assert np.abs(found.values - values).max() <= found.error_bound + 1e-12 <= 1.01e-6
    assert_array_equal(found.policy, policy)


def in_objects(matrices):
    array = np.empty(len(matrices), object)
    for index, matrix in enumerate(matrices):
        array[index] = matrix
    return array


@layouts
def test_mdp_reads_any_layout(layout):
    transitions, rewards = model()
    assert_optimal(triga.mdp.solve(layout(transitions), layout(rewards), 0.9), transitions, rewards)
    mixed = (layout(transitions[0]), transitions[1], np.asfortranarray(transitions[2]))
    assert_optimal(triga.mdp.solve(mixed, rewards, 0.9), transitions, rewards)


@sparse_forms
@pytest.mark.parametrize("holder", [list, tuple, in_objects])
def test_mdp_reads_any_sparse_form(form, holder):
    transitions, rewards = model()
    found = triga.mdp.solve(holder([form(layer) for layer in transitions]), form(rewards), discount=0.9)
    assert_optimal(found, transitions, rewards)
    assert found.V is found.values
    assert found.iter == found.iterations > 0


@pytest.mark.parametrize("transitions_as", [None, np.array, scipy.sparse.csr_matrix, scipy.sparse.coo_array])
@pytest.mark.parametrize("rewards_as", [None, np.array, scipy.sparse.csr_matrix, SPARSE_FORMS["scrambled"]])
def test_mdp_weighs_the_rewards_of_transitions(transitions_as, rewards_as):
    transitions, _ = model()
    gains = np.random.default_rng(1).random(transitions.shape)
    expected = (transitions * gains).sum(axis=2).T
    gains[transitions == 0] = -np.inf
    transitions[1, 4], gains[1, 4], expected[4, 1] = 0, -np.inf, -np.inf
    found = triga.mdp.solve(
        list(map(transitions_as, transitions)) if transitions_as else transitions,
        list(map(rewards_as, gains)) if rewards_as else gains,
        0.9,
    )
    assert_optimal(found, transitions, expected)


@pytest.mark.parametrize(("states", "actions"), [(1, 1), (1, 3), (4, 4), (200, 2)])
@pytest.mark.parametrize("form", [np.asfortranarray, scipy.sparse.csr_array])
def test_mdp_takes_rewards_of_states_and_any_size(states, actions, form):
    transitions, rewards = model(states, actions)
    given = [form(layer) for layer in transitions]
    assert_optimal(triga.mdp.solve(given, rewards, 0.9, method="policy"), transitions, rewards)
    values, _ = policy_iteration(transitions, rewards[:, [0] * actions], 0.9)
    assert_allclose(triga.mdp.solve(given, rewards[:, 0], 0.9).values, values, rtol=0, atol=1e-6)


def test_mdp_plans_each_step_of_a_horizon():
    transitions, costs = model()
    values, plan = np.zeros(13), []
    for _ in range(5):
        choices = costs + 0.5 * (transitions @ values).T
        values = choices.min(axis=1)
        plan.insert(0, choices.argmin(axis=1))
    found = triga.mdp.solve(transitions, costs, 0.5, horizon=5, minimize=True, policy_per_step=True)
    assert_allclose(found.values, values, rtol=1e-14)
    assert_array_equal(found.policy_per_step, plan)
    assert triga.mdp.solve(transitions, costs, horizon=0, policy_per_step=True).policy_per_step.shape == (
        0,
        13,
    )


def test_mdp_gives_the_gamblers_ruin():
    walk = (np.eye(11, k=1) + np.eye(11, k=-1)) / 2
    walk[[0, 10]] = np.eye(11)[[0, 10]]
    stake = np.arange(11)
    assert_allclose(triga.mdp.solve(walk, reach=stake == 10).values, stake / 10, atol=1e-6)
    length = triga.mdp.solve(scipy.sparse.csr_array(walk), np.ones(11), until=[10, 0])
    assert_allclose(length.values, stake * (10 - stake), atol=1e-6)


def test_an_mdp_that_misses_its_tolerance_raises_with_what_it_reached():
    transitions, rewards = model()
    with pytest.raises(triga.NotConvergedError, match="error bound") as caught:
        triga.mdp.solve(transitions, rewards, 0.99, method="value", max_iterations=2)
    reached = caught.value.result
    assert (
        np.abs(reached.values - policy_iteration(transitions, rewards, 0.99)[0]).max() <= reached.error_bound
    )


@layouts
def test_gemm_reads_any_layout(layout):
    a, b, c = small_numbers(70, 33), small_numbers(33, 45), small_numbers(70, 45)
    assert_array_equal(triga.gemm(layout(a), layout(b), layout(c), alpha=2, beta=-0.5), 2 * a @ b - c / 2)
    assert_array_equal(triga.gemm(layout(b), layout(a), transpose_a=True, transpose_b=True), (a @ b).T)


@pytest.mark.parametrize(
    ("left", "right"),
    [((3,), (3,)), ((3,), (3, 2)), ((2, 3), (3,)), ((0, 3), (3, 2)), ((2, 0), (0, 4)), ((5, 1), (1, 5))],
)
def test_gemm_has_the_shapes_of_matmul(left, right):
    a, b = small_numbers(*left), small_numbers(*right)
    assert_array_equal(triga.gemm(a, b), a @ b, strict=True)
    assert_array_equal(triga.gemm(a, b, 3), a @ b + 3, strict=True)


def test_gemm_is_single_only_if_every_input_is():
    a = small_numbers(4, 4)
    for left, right, result in [("f4", "f2", "f4"), ("f4", "f8", "f8"), ("i1", "f4", "f8"), ("?", "?", "f8")]:
        x, y = a.astype(left), a.astype(right)
        assert_array_equal(triga.gemm(x, y), x.astype(result) @ y.astype(result), strict=True)
    assert_array_equal(triga.gemm(scipy.sparse.csr_array(a), a, np.full((4, 4), np.nan), beta=0), a @ a)


@pytest.mark.parametrize("order", "CF")
def test_gemm_streams_tiles_into_an_output_that_may_be_an_input(order, tmp_path):
    a, b = small_numbers(700, 700), small_numbers(700, 701)[:, 1:]
    c = np.memmap(tmp_path / "c", np.float64, "w+", shape=(700, 700), order=order)
    c[...] = a.T
    assert triga.gemm(a, b, c, out=c, memory="4M") is c
    assert_array_equal(c, a @ b + a.T)
    for arguments in [(c, b), (a, b, c.T)]:
        c[...] = a
        triga.gemm(*arguments, out=c, memory="4M")
        assert_array_equal(c, a @ b + (a.T if len(arguments) == 3 else 0))
    wide = np.zeros((700, 1400))
    triga.gemm(a, b, out=wide[:, ::2], memory="4M")
    assert_array_equal(wide, np.kron(a @ b, [1, 0]))


@sparse_forms
def test_factors_solve_as_scipys_do(form):
    matrix = lattice(9, wind=0.25)
    ours, theirs = triga.factorize(form(matrix.toarray())), scipy.sparse.linalg.splu(matrix.tocsc())
    assert (ours.shape, ours.method) == (theirs.shape, "lu")
    assert matrix.nnz <= ours.nnz <= 81**2
    for b in (small_numbers(81), small_numbers(81, 1), small_numbers(81, 3)):
        for trans in "NTH":
            assert_allclose(ours.solve(b, trans), theirs.solve(b, trans), atol=1e-12, strict=True)


@layouts
def test_factors_read_any_layout(layout):
    matrix, b = lattice(4, wind=0.25).toarray(), small_numbers(16, 3)
    assert_allclose(triga.factorize(layout(matrix))(layout(b)), np.linalg.solve(matrix, b), atol=1e-13)


def test_saved_factors_load_only_for_their_own_matrix(tmp_path):
    matrix, b, path = lattice(12, wind=0.25), small_numbers(144), tmp_path / "lattice.factors"
    triga.factorize(matrix).save(path)
    assert_allclose(matrix @ triga.factorize(matrix.tocoo(), load=path)(b), b, atol=1e-12)
    with pytest.raises(triga.InputError, match=r"lattice\.factors"):
        triga.factorize(2 * matrix, load=path)


def test_factors_take_unusual_systems():
    assert triga.factorize(scipy.sparse.csr_array((0, 0))).solve(np.zeros(0)).shape == (0,)
    saddle = triga.factorize(scipy.sparse.coo_array(np.array([[0, 2], [2, 0]], np.int8)))
    assert (saddle.method, saddle.negative_eigenvalues) == ("ldlt", 1)
    assert saddle(np.zeros((2, 0))).shape == (2, 0)
    assert_allclose(saddle([2 + 4j, 6]), [3, 1 + 2j])
    assert_allclose(saddle(scipy.sparse.eye_array(2)), [[0, 0.5], [0.5, 0]])


def test_factors_serve_scipys_iterations():
    matrix, b = lattice(30, wind=0.25), small_numbers(900)
    factors, residuals = triga.factorize(matrix), []
    shifted = matrix + 0.01 * scipy.sparse.eye_array(900)
    for method in (scipy.sparse.linalg.bicg, scipy.sparse.linalg.bicgstab):
        x, info = method(shifted, b, M=factors, rtol=1e-10, maxiter=12, callback=residuals.append)
        assert info == 0
        assert_allclose(shifted @ x, b, atol=1e-8)
    inverse = scipy.sparse.linalg.aslinearoperator(factors)
    assert_allclose(matrix.T @ (inverse.T @ np.c_[b, b]), np.c_[b, b], atol=1e-11)


def test_factors_go_on_to_other_matrices_even_after_a_singular_one():
    matrix, b = lattice(12), small_numbers(144)
    factors = triga.factorize(matrix)
    assert factors.method == "cholesky"
    with pytest.raises(triga.SingularMatrixError):
        factors.refactor(0 * matrix)
    with pytest.raises(np.linalg.LinAlgError):
        factors(b)
    for other in (3 * matrix, -matrix, lattice(12, wind=0.5), matrix @ matrix):
        factors.refactor(other)
        assert_allclose(other @ factors(b), b, atol=1e-10)


@pytest.mark.parametrize(
    ("shape", "boundaries", "scheme"),
    [
        ((50,), "open", mpdata.Scheme(1)),
        ((14, 9), "wall,periodic", mpdata.Scheme(3, nonoscillatory=True)),
        ((7, 8, 9), "periodic", mpdata.Scheme(infinite_gauge=True, divergent_flow=True)),
    ],
)
def test_advect_agrees_with_mpdata_in_numpy(shape, boundaries, scheme):
    problem = mpdata.noise(shape, boundaries, g=True)
    options = {"boundary": problem.boundaries, **problem.others, **vars(scheme)}
    found = triga.advect(problem.psi, problem.courant, 5, snapshot_every=2, **options)
    expected = [mpdata.advance(problem, steps, scheme) for steps in (0, 2, 4, 5)]
    assert_allclose(found.snapshots, expected, atol=1e-12)
    assert_array_equal(found, found.snapshots[-1])
    single = triga.advect(problem.psi, problem.courant, 5, dtype=np.float32, **options)
    assert_allclose(single.psi, expected[-1].astype(np.float32), atol=1e-5, strict=True)


@layouts
def test_advect_shifts_any_layout_by_whole_cells(layout):
    psi = small_numbers(5, 6, 7)
    assert_array_equal(
        triga.advect(layout(psi), [0, layout(np.ones((5, 7, 7))), 0], 2).psi, np.roll(psi, 2, 1)
    )
    assert_array_equal(triga.advect(layout(psi[0, 0]), -1, 3).psi, np.roll(psi[0, 0], -3))


@pytest.mark.parametrize("order", "CF")
def test_advect_joins_the_slabs_of_a_large_field(order):
    psi = np.asarray(small_numbers(601, 603), order=order)
    assert_array_equal(triga.advect(psi, (1, 0), 2).psi, np.roll(psi, 2, 0))


TUBE = {
    "gamma": 1.4,
    "domain": {"upper": np.ones(3), "zones": (200, 1, 1)},
    "time": {"end": np.float64(0.2)},
    "background": {"density": 0.125, "pressure": 0.1},
    "region": [{"shape": "box", "lower": [0, 0, 0], "upper": [0.5, 1, 1], "density": 1, "pressure": 1}],
}


@pytest.mark.parametrize("mesh", ["lagrangian", "eulerian"])
def test_hydro_reaches_the_star_state_of_sods_tube(mesh):
    flow = triga.hydro(TUBE, mesh=mesh)
    plateau = (flow.center[:, 0] > 0.74) & (flow.center[:, 0] < 0.82)
    for found, exact in [(flow.density, 0.26557), (flow.pressure, 0.30313), (flow.velocity[:, 0], 0.92745)]:
        assert_allclose(found[plateau], exact, rtol=0.01)
    assert (flow.shape, flow.time, flow.node_position.shape) == ((200, 1, 1), 0.2, (804, 3))
    assert flow.density @ flow.volume == pytest.approx(0.5625, rel=1e-12)
    assert_allclose(flow.pressure, 0.4 * flow.density * flow.specific_energy)
    assert np.allclose(flow.volume, 1 / 200) == (mesh == "eulerian")


def test_hydro_takes_an_example_or_its_file():
    named = triga.hydro("sedov", zones=(4, 5, 6), max_cycles=7)
    read = triga.hydro(Path(__file__).parents[2] / "examples/hydro/sedov.toml", zones=[4, 5, 6], max_cycles=7)
    assert_array_equal(named.density, read.density)
    assert (named.cycles, named.snapshots) == (7, ())
    assert np.all(np.diff(named.center.reshape(4, 5, 6, 3)[..., 1], axis=1) > 0)


def test_a_tangled_mesh_raises_with_the_last_good_state():
    ram = {"shape": "box", "lower": [0, 0, 0], "upper": [0.4, 1, 1], "velocity": [1, 0, 0]}
    cold = {"background": {"density": 1, "pressure": 0}, "region": [ram], "time": {"end": 1}}
    with pytest.raises(triga.TangledMeshError, match="try mesh='ale'") as caught:
        triga.hydro(TUBE | cold | {"method": {"quadratic_viscosity": 0, "hourglass": 0}}, zones=(9, 4, 3))
    assert caught.value.result.time == pytest.approx(2 / 9, rel=1e-3)


@pytest.mark.parametrize(
    ("call", "field", "position"),
    [
        (lambda n, **options: triga.advect(small_numbers(9, 8), [0.1, 0.2], n, **options), "psi", 6),
        (lambda n, **options: triga.hydro("sod", zones=(20, 1, 1), max_cycles=n, **options), "density", 6),
        (lambda _, **options: triga.mdp.solve(*model(), horizon=9, **options), "values", 9),
    ],
)
def test_a_call_goes_on_from_its_checkpoint_and_the_next_keeps_none(call, field, position, tmp_path):
    call(6, checkpoint=tmp_path)
    resumed, unbroken = call(9, checkpoint=tmp_path, checkpoint_every=5), call(9)
    assert (resumed.resumed_from, unbroken.resumed_from) == (position, None)
    assert_array_equal(getattr(resumed, field), getattr(unbroken, field))
    with pytest.raises(triga.InputError, match="checkpoint"):
        triga.advect([1, 2], 0.5, 20, checkpoint=tmp_path)
    assert_array_equal(triga.gemm([2], [3]), 6)


P, R = model()
EYE = np.eye(3)


def with_column(column):
    matrix = scipy.sparse.csc_array(EYE)
    matrix.indices[1] = column
    return matrix


MISTAKES = {
    "P: state 0, action 0: probabilities sum to 0.5": lambda: triga.mdp.solve(P / 2, R, 0.9),
    "P[1]: state 0, action 1: prob": lambda: triga.mdp.solve(
        [EYE, scipy.sparse.csr_array(EYE / 2)], [0] * 3, 0
    ),
    "P: has the shape (13, 13, 3)": lambda: triga.mdp.solve(P.T, R, 0.9),
    "P has the shape (0,)": lambda: triga.mdp.solve([], R, 0.9),
    "P[1] has the shape (3, 3)": lambda: triga.mdp.solve([P[0], EYE], R, 0.9),
    "P[0] is not a valid sparse": lambda: triga.mdp.solve([with_column(-1)], [0] * 3, 0.9),
    "R: has the shape (3, 13)": lambda: triga.mdp.solve(P, R.T, 0.9),
    "the reward is NaN": lambda: triga.mdp.solve(P, R * np.nan, 0.9),
    "discount must be from 0 to 1": lambda: triga.mdp.solve(P, R, 2),
    "no objective": lambda: triga.mdp.solve(P, R),
    "names the state 13": lambda: triga.mdp.solve(P, reach=13),
    "shapes (3, 3) and (13, 3)": lambda: triga.gemm(EYE, R),
    "a is not an array": lambda: triga.gemm([[1, 2], [3]], EYE),
    "b has masked": lambda: triga.gemm(EYE, np.ma.masked_equal(EYE, 0)),
    "c has the shape (13, 3)": lambda: triga.gemm(EYE, EYE, R),
    "out is read-only": lambda: triga.gemm(EYE, EYE, out=LAYOUTS["c"](EYE)),
    "not that of a square": lambda: triga.factorize(R),
    "A is not a valid sparse": lambda: triga.factorize(with_column(3)),
    "A[0, 0] is nan": lambda: triga.factorize(EYE * np.nan),
    "method must be one of": lambda: triga.factorize(EYE, method="qr"),
    "rhs has the shape (6,)": lambda: triga.factorize(EYE)(np.ones(6)),
    "not finite": lambda: triga.factorize(EYE)([1, np.inf, 1]),
    "courant[1] has the shape (3, 3), but must have (3, 4)": lambda: triga.advect(EYE, [0, EYE], 1),
    "courant must hold 2": lambda: triga.advect(EYE, 0.1, 1),
    "psi has the shape (0,)": lambda: triga.advect([], 0.1, 1),
    "psi: [1] is NaN": lambda: triga.advect([0, np.nan], 0.1, 1),
    "too large to divide": lambda: triga.advect(EYE, [2e6, 0], 1),
    "form must be one of": lambda: triga.advect(EYE, [0, 0], 1, form="ratio"),
    "inflow must be finite": lambda: triga.advect(EYE, [0, 0], 1, boundary="open", inflow=np.nan),
    "boundary='open' or 'wall'": lambda: triga.advect([0, 1], [0.1, 0.2, 0.3], 1),
    "problem: gamma": lambda: triga.hydro(TUBE | {"gamma": 1}),
    "absent.toml": lambda: triga.hydro("absent.toml"),
    "zones must be 1 or more": lambda: triga.hydro("sod", zones=0),
    "'abacus' is not a device": lambda: triga.gemm(EYE, EYE, devices="abacus"),
    "'fair' is not a scheduler": lambda: triga.gemm(EYE, EYE, sched="fair"),
    "'lots' is not a size": lambda: triga.configure(memory="lots"),
}


@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_is_a_value_error_that_says_where(words):
    with pytest.raises(ValueError, match=re.escape(words)) as caught:
        MISTAKES[words]()
    assert caught.type is triga.InputError
    assert_array_equal(triga.gemm(EYE, R.T), R.T)


def test_other_mistakes_have_their_own_exceptions():
    for call in (
        lambda: triga.gemm(EYE * 1j, EYE),
        lambda: triga.gemm(None, EYE),
        lambda: triga.gemm(EYE, EYE, cpu=1),
        lambda: triga.factorize(scipy.sparse.csr_array(EYE * 1j)),
        lambda: triga.advect(EYE, [0, 0], 1.5),
    ):
        with pytest.raises(TypeError, match=r"real numbers|'cpu'|whole number"):
            call()
    with pytest.raises(triga.NotPositiveDefiniteError):
        triga.factorize([[1, 2], [2, 1]], method="cholesky")
