"""`triga calibrate` fills the store of models, and `triga models` moves them between stores."""

import json
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest

from driver import FOREST, ROOT, Triga


@pytest.fixture(name="fresh")
def with_an_empty_store(triga, tmp_path):
    return Triga(triga.program, tmp_path)


def models_of(triga):
    return {model["codelet"]: model for model in triga.report("models")["result"]["models"]}


def kernels_declared_in(*folders):
    sources = [path.read_text() for folder in folders for path in (ROOT / folder).glob("*.hpp")]
    return set(re.findall(r"^TRIGA_KERNEL\((\w+)", "\n".join(sources), re.MULTILINE))


def test_every_rank_times_every_codelet_at_several_sizes(fresh):
    sweeps = fresh.report("calibrate", "mdp", "gemm", "solve", "hydro", "--seconds", 0.01, ranks=2)["result"][
        "sweeps"
    ]
    expected = [
        (rank, workload) for rank in (0, 1) for workload in ("runtime", "mdp", "gemm", "solve", "hydro")
    ]
    assert [(sweep["rank"], sweep["workload"]) for sweep in sweeps] == expected
    models = models_of(fresh)
    for codelet in kernels_declared_in("codelets/mdp") | {
        "dgemm",
        "sgemm",
        "vector_dots",
        "gather_pick",
        "tile_gemm",
        "tile_trsm",
        "basis_store",
        "basis_project",
        "basis_expand",
        "hydro_lagrange",
        "hydro_remap",
    }:
        assert len(models[codelet]["points"]) >= 2, codelet
    assert "advect_steps_double" not in models


def test_a_calibrated_machine_guesses_no_time(fresh):
    run = ("advect", "--example", "sphere", "--dry-run")
    assert "advect_steps_double" in fresh.report(*run)["result"]["untimed_codelets"]
    fresh.run("calibrate", "advect", "--seconds", 0.01)
    assert fresh.report(*run)["result"]["untimed_codelets"] == []


def test_jobs_that_end_at_once_keep_each_others_models(fresh):
    runs = [FOREST, ("advect", "--example", "waves", "--cells", 50), ("gemm", "--example", 9, "-o", "c.npy")]
    jobs = [fresh.start(*run, stdout=subprocess.DEVNULL, stderr=None) for run in runs]
    assert [job.wait() for job in jobs] == [0, 0, 0]
    assert {"sparse_backup", "advect_steps_double", "dgemm"} <= set(models_of(fresh))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_an_export_keeps_its_device_names_in_any_unicode_encoding(fresh, tmp_path, encoding):
    exported = (ROOT / "tests/fixtures/models/export.json").read_text()
    (tmp_path / "saved.json").write_text(exported.replace("AMD EPYC", "Xeon\u2122"), encoding=encoding)
    fresh.run("models", "--import", "saved.json")
    assert models_of(fresh)["dgemm"]["device"] == "cpu: Xeon\u2122 (avx2)"


def test_exported_models_arrive_whole_and_damaged_ones_not_at_all(fresh, tmp_path):
    fresh.run(*FOREST)
    fresh.run("models", "--export", "all.json", "--plot", "all.svg")
    assert "sparse_backup" in [label.text for label in ElementTree.parse(tmp_path / "all.svg").iter()]
    (tmp_path / "elsewhere").mkdir()
    other = Triga(fresh.program, tmp_path / "elsewhere")

    exported = json.loads((tmp_path / "all.json").read_text())
    (tmp_path / "resaved.json").write_text(json.dumps(exported, indent=1), encoding="utf-16")
    exported["devices"][0]["codelets"]["sparse_backup"]["timings"][0][1][0] *= 2
    (tmp_path / "changed.json").write_text(json.dumps(exported))
    (tmp_path / "cut.json").write_text(json.dumps(exported)[:200])
    for name, cause in (
        ("changed.json", "checksum"),
        ("cut.json", "line 1"),
        ("absent.json", "cannot be read"),
    ):
        message = other.run("models", "import", tmp_path / name, status=2).stderr
        assert name in message
        assert cause in message
    assert models_of(other) == {}
    other.run("models", "import", tmp_path / "resaved.json")
    assert models_of(other) == models_of(fresh)


def test_a_damaged_store_is_named_and_measured_again(fresh, tmp_path):
    fresh.run(*FOREST)
    (stored,) = (tmp_path / "home/models").glob("*.json")
    stored.write_text(stored.read_text().replace("e-", "e+", 1))
    assert "damaged" in fresh.run("models").stderr
    assert models_of(fresh) == {}
    fresh.run(*FOREST)
    assert "sparse_backup" in models_of(fresh)


def test_a_run_uses_stored_timings_unless_their_kernel_has_changed(fresh, tmp_path):
    fresh.run(*FOREST, "--devices", "cpu")
    (path,) = (tmp_path / "home/models").glob("*.json")
    timings = {"timings": [[[10, 0], [1e-3]]], "version": "cbf29ce484222325"}
    codelets = {"dgemm": timings, "sparse_backup": timings}
    checksum = 0xCBF29CE484222325  # FNV-1a
    for byte in json.dumps(codelets, separators=(",", ":")).encode():
        checksum = (checksum ^ byte) * 0x100000001B3 % 2**64
    stored = json.loads(path.read_text())
    path.write_text(json.dumps(stored | {"checksum": f"{checksum:016x}", "codelets": codelets}))
    product = fresh.report("gemm", "--example", 9, "--devices", "cpu", "--dry-run")["result"]
    # The timings of small tasks are scaled up no further than the end of their class.
    assert product["predicted_seconds"] == pytest.approx(1e-3 * 2**11, rel=0.01)
    assert "sparse_backup" in fresh.report(*FOREST, "--dry-run")["result"]["untimed_codelets"]


def test_a_store_that_can_only_be_read_is_used_and_takes_nothing(fresh, tmp_path):
    # Root may write anywhere, unless it gives that up.
    under = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if subprocess.run([*under, "true"], check=False).returncode != 0:
        pytest.skip("root cannot give up its right to write here")
    fresh.run(*FOREST)
    fresh.run("models", "--export", "all.json")
    stored = fresh.report("models")["result"]["models"]
    (tmp_path / "home/models").chmod(0o555)
    assert fresh.report("models", under=under)["result"]["models"] == stored
    assert (
        "sparse_backup" not in fresh.report(*FOREST, "--dry-run", under=under)["result"]["untimed_codelets"]
    )
    for words in (("models", "--import", "all.json"), ("calibrate", "gemm")):
        assert "home/models: the models cannot be written" in fresh.run(*words, under=under, status=1).stderr
