"""Layouts are never guessed, no file beside a model is skipped, and checksums hold."""

import gzip
import io
import tarfile

import numpy as np
import pytest

import models
import reference

DISCOUNT = ("--discount", 0.9)


def square_model():
    """As many actions as states."""
    generator = np.random.default_rng(3)
    return models.Model(generator.dirichlet(np.ones(3), 9), generator.random(9), np.arange(4) * 3, {})


def compressed_rows(matrix):
    rows, columns = np.nonzero(matrix)
    starts = np.searchsorted(rows, np.arange(len(matrix) + 1))
    return {"indptr": starts, "indices": columns, "data": matrix[rows, columns], "shape": matrix.shape}


def assert_optimal(solution, model):
    np.testing.assert_allclose(
        solution.values, reference.optimum(model, *DISCOUNT, minimize=False), atol=1e-6
    )


@pytest.mark.parametrize(
    ("name", "by_state", "flags"),
    [
        ("P", False, ""),
        ("Q", True, ""),
        ("P", True, "--layout state-first"),
        ("T", False, "--transitions T --layout action-first"),
    ],
)
def test_the_flag_or_the_name_tells_the_layout(triga, tmp_path, name, by_state, flags):
    model = square_model()
    cube = model.transitions.reshape(3, 3, 3)
    np.savez(
        tmp_path / "m.npz", R=model.rewards.reshape(3, 3), **{name: cube if by_state else cube.swapaxes(0, 1)}
    )
    assert_optimal(triga.solve(tmp_path / "m.npz", *DISCOUNT, *flags.split()), model)


@pytest.mark.parametrize("by_state", [False, True])
def test_without_a_name_the_row_sums_tell_it_or_the_run_is_refused(triga, tmp_path, by_state):
    model = square_model()
    cube = model.transitions.reshape(3, 3, 3)
    stored = {"T": cube if by_state else cube.swapaxes(0, 1), "R": model.rewards.reshape(3, 3)}
    problem = (tmp_path / "m.npz", *DISCOUNT, "--transitions", "T")
    np.savez(tmp_path / "m.npz", **stored)
    message = triga.run("mdp", *problem, status=2).stderr
    assert "--layout action-first" in message
    assert "--layout state-first" in message

    model.transitions[1], model.rewards[1] = 0, -np.inf
    np.savez(tmp_path / "m.npz", **stored)
    model.rewards[1] = -1e3
    assert_optimal(triga.solve(*problem), model)


@pytest.mark.parametrize("flat", [False, True])
def test_sparse_matrices_may_be_stacked_by_action(triga, tmp_path, flat):
    model = square_model()
    order = np.arange(9).reshape(3, 3).T.ravel()
    rewards = model.rewards[order] if flat else model.rewards.reshape(3, 3)
    np.savez(tmp_path / "m.npz", R=rewards, **compressed_rows(model.transitions[order]))
    assert_optimal(triga.solve(tmp_path / "m.npz", *DISCOUNT, "--layout", "action-first"), model)


@pytest.mark.parametrize(
    ("storage", "shuffled", "ranks"), [("dense", False, 1), ("dense", True, 1), ("csr", True, 2)]
)
def test_pairs_name_each_rows_state_and_action(triga, tmp_path, storage, shuffled, ranks):
    model = models.with_end_components(2)
    states = np.repeat(np.arange(model.states), np.diff(model.first))
    actions = 5 + 2 * (np.arange(len(states)) - model.first[states])
    order = np.random.default_rng(0).permutation(len(states)) if shuffled else np.arange(len(states))
    rows = model.transitions[order]
    matrix = {"Q": np.asfortranarray(rows)} if storage == "dense" else compressed_rows(rows)
    np.savez(
        tmp_path / "m.npz",
        R=model.rewards[order],
        s_indices=states[order],
        a_indices=actions[order],
        **matrix,
    )
    solution = triga.solve(tmp_path / "m.npz", *DISCOUNT, ranks=ranks)
    assert_optimal(solution, model)
    np.testing.assert_allclose(
        reference.evaluate(model, (solution.policy - 5) // 2, *DISCOUNT), solution.values, atol=2e-6
    )


@pytest.mark.parametrize(
    ("states", "actions", "cause"),
    [
        ([0, 1, 1], [0, 2, 2], "both row 1 and row 2"),
        ([0, 0, 0], [0, 1, 2], "state 1 is not listed"),
        ([0, 1, 2], [0, 0, 0], "state 2 is out of range"),
        ([0, 1], [0, 0], "not (3,)"),
    ],
)
def test_bad_pairs_are_refused(triga, tmp_path, states, actions, cause):
    np.savez(tmp_path / "m.npz", Q=np.full((3, 2), 0.5), R=np.ones(3), s_indices=states, a_indices=actions)
    assert cause in triga.run("mdp", tmp_path / "m.npz", *DISCOUNT, status=2).stderr


@pytest.mark.parametrize("member", ["P", "R"])
@pytest.mark.parametrize(("order", "ranks"), [("C", 2), ("F", 1), ("F", 3)])
def test_a_flipped_bit_is_found_however_the_array_is_read(triga, tmp_path, member, order, ranks):
    model = models.absorbing(64)
    arrays = {"P": model.transitions.reshape(64, 3, 64).swapaxes(0, 1), "R": model.rewards.reshape(64, 3)}
    arrays = {name: np.asarray(array, order=order) for name, array in arrays.items()}
    np.savez(tmp_path / "m.npz", **arrays)
    content = bytearray((tmp_path / "m.npz").read_bytes())
    content[content.index(arrays[member].tobytes(order)) + arrays[member].nbytes // 2] ^= 1
    (tmp_path / "m.npz").write_bytes(content)
    run = triga.run("mdp", tmp_path / "m.npz", *DISCOUNT, "--tile-size", "4K", ranks=ranks, status=2)
    assert f"array {member}: is corrupt" in run.stderr


def write_tar(path, members, mode="w:gz"):
    with tarfile.open(path, mode) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return path


@pytest.mark.parametrize("compression", ["gz", "xz"])
def test_a_compressed_tar_archive_stands_for_its_file(triga, tmp_path, compression):
    plain = models.with_end_components(1).write_drn(tmp_path / "plain.drn")
    members = {"._model.drn": b"\0\5\26\7", "model.drn": plain.read_bytes()}
    packed = write_tar(tmp_path / f"m.drn.{compression}", members, f"w:{compression}")
    triga.solve(packed, *DISCOUNT).assert_same_bits_as(triga.solve(plain, *DISCOUNT))


def test_a_tar_archive_must_be_whole_and_hold_one_file(triga, tmp_path):
    text = models.with_end_components(1).write_drn(tmp_path / "plain.drn").read_bytes()
    packed = write_tar(tmp_path / "m.drn.gz", {"a.drn": text, "b.drn": text})
    assert "several files" in triga.run("mdp", packed, *DISCOUNT, status=2).stderr
    # Padding puts gzip's checksum far beyond the end of the file in the archive.
    content = bytearray(gzip.compress(write_tar(packed, {"a.drn": text}, "w").read_bytes() + bytes(1 << 20)))
    content[-6] ^= 1
    packed.write_bytes(content)
    assert "corrupt" in triga.run("mdp", packed, *DISCOUNT, status=2).stderr


TRANSITIONS = "3 3 3\n0 0 1 1\n1 0 2 1\n2 0 2 1\n"
LABELS = '0="init" 1="goal"\n0: 0\n2: 1\n'
STATE_REWARDS = "3 1\n1 20\n"


@pytest.fixture
def beside(tmp_path):
    """Writes a model whose total is 3 and, with `STATE_REWARDS`, 23."""

    def write(files):
        for name, text in (
            {"m.tra": TRANSITIONS, "m.lab": LABELS, "m.trew": "3 3 1\n0 0 1 3\n"} | files
        ).items():
            if text is not None:
                (tmp_path / name).write_bytes(
                    gzip.compress(text.encode()) if name.endswith(".gz") else text.encode()
                )
        return (tmp_path / "m.tra", "--until", "goal")

    return write


@pytest.mark.parametrize(
    "files",
    [
        {"m.srew.txt": STATE_REWARDS},
        {"m.SREW.txt.gz": STATE_REWARDS, "m.lab": None, "m.lab.txt": LABELS},
        {"m.srew": STATE_REWARDS, "m.srew.gz": STATE_REWARDS.replace("\n", "\r\n"), "m.lab.gz": LABELS},
        {
            "m.srew": STATE_REWARDS,
            "m_big.tra": TRANSITIONS,
            "m_big.srew": "3 1\n1 7\n",
            "more.srew": "3 1\n1 7\n",
        },
    ],
    ids=" ".join,
)
def test_a_companion_is_used_however_it_was_saved(triga, beside, files):
    assert triga.solve(*beside(files)).result["initial_value"] == pytest.approx(23)


@pytest.mark.parametrize(
    ("files", "flag"),
    [
        ({"m.srew": "3 1\n1 7\n", "m.srew.gz": STATE_REWARDS}, "--reward"),
        ({"m.srew": "3 1\n1 7\n", "m.state.rew": "1 20\n"}, "--reward"),
        ({"m.srew.old": STATE_REWARDS}, "--reward"),
        ({"m_srew.txt": STATE_REWARDS}, "--reward"),
        ({"mRewards.srew": STATE_REWARDS}, "--reward"),
        ({"M.srew": STATE_REWARDS}, "--reward"),
        ({"m (1).srew": STATE_REWARDS}, "--reward"),
        ({"m.rew": "1 20\n"}, "--reward"),
        ({"m.lab": LABELS.replace("2: 1", "1: 1"), "m.lab.gz": LABELS}, "--labels"),
        ({"m.lab": None, "m.labels": LABELS}, "--labels"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, dict) else "",
)
def test_a_companion_that_may_be_meant_is_named_with_the_flag_for_it(triga, tmp_path, beside, files, flag):
    problem = beside(files)
    message = triga.run("mdp", *problem, status=2).stderr
    assert all(f"{flag} {tmp_path / name}" in message for name, text in files.items() if text)
    meant = tmp_path / list(files)[-1]
    choice, total = (f"{meant},m.trew", 23) if flag == "--reward" else (meant, 3)
    assert triga.solve(*problem, flag, choice).result["initial_value"] == pytest.approx(total)


def test_companions_that_are_left_out_are_named(triga, tmp_path, beside):
    (note,) = triga.solve(*beside({"m.trew.bak": "3 3 1\n0 0 1 4\n"})).result["notes"]
    assert "m.trew.bak" in note
    drn = models.with_end_components(1).write_drn(tmp_path / "other.drn")
    (tmp_path / "other.srew").write_text(STATE_REWARDS)
    assert "other.srew" in triga.run("mdp", drn, *DISCOUNT).stdout


DRN = "@type: MDP\n@parameters\n\n@reward_models\nr\n@nr_states\n1\n@nr_choices\n1\n@model\n"


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({"m.mdp": "\nstates: café\nactions: a\nT: a identity\nR: a : * : * 1\n"}, 2),
        ({"m.drn": DRN + "state 0 [0] init\naction café [1]\n0 : 1\n"}, 12),
        ({"m.tra": "1 1 1\n0 0 0 1 café\n", "m.srew": "1 1\n0 1\n"}, 2),
    ],
)
def test_a_name_in_an_unknown_code_page_matters_only_if_it_is_written(triga, tmp_path, files, line):
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="latin-1")
    model = tmp_path / next(iter(files))
    assert triga.report("mdp", model, *DISCOUNT)["result"]["initial_value"] == pytest.approx(10)
    refusal = triga.run("mdp", model, *DISCOUNT, "-o", tmp_path / "policy.csv", status=2)
    assert f"{model.name}:{line}: the name 'caf?' is not UTF-8; save the file as UTF-8" in refusal.stderr
