"""The verdicts of the bundle's `run`. Scripts that report known figures stand in for its programs."""

import os
import re
import shutil
import subprocess

import pytest

from driver import ROOT

BENCHMARKS = """
sweep   | bits    | advect {N} {R} | 10 1,2 | 1000 10,110
gemm    | product | gemm {N} 0     | 10 -   | 1000 -
poisson | error   | poisson {N} 0  | 10 -   | 1000 -
"""
# A run takes half a second, and so many microseconds more for each round.
TRIGA = r"""
[[ $1 != --version ]] || exit 0
[[ $1 != devices ]] || exec echo "{\"kind\": \"cuda\", \"name\": \"${GPU:-Stand-in}\"}"
devices=$5 round=${ROUND:-24} answer=right error=0.00123 tasks=6
[[ $devices != cpu,cuda ]] || round=${HYBRID_ROUND:-20}
[[ "$1 $devices" != "${WHERE:-}" ]] || eval "$FAULT"
[[ $7 != -o ]] || echo $answer >"$8"
echo "{\"compute\": $((500000 + $3 * round))e-6, \"kind\": \"$devices\", \"tasks\": $tasks}"
case $1 in
advect) echo "\"steps\": $3" ;;
gemm) echo "\"gflops\": ${GFLOPS:-46000.0}" ;;
poisson) echo "\"flops\": 2.5e+12, \"factor_seconds\": 0.4999, \"l2_error\": 1e-05, \"max_error\": $error" ;;
esac
"""
REFERENCE = """
[[ $1 != "${LACKS:-}" ]] || { echo "no such library" >&2; exit 1; }
case $1 in
copy) echo 2500000 ;;
cublas) echo 50000000 ;;
product) [[ $(<"$3") == right ]] ;;
esac
"""
CHECK = 'echo "vector_add same bits"; exit "${KERNELS_STATUS:-0}"'


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    bundle = tmp_path_factory.mktemp("bundle here")
    for name in ("run", "programs.sh", "benchmark.sh"):
        shutil.copy(ROOT / "tools/bundle" / name, bundle)
    (bundle / "benchmarks.txt").write_text(BENCHMARKS)
    (bundle / "device-bytes.txt").write_text("sweep | 48 | 2\n")
    (bundle / "lib/glibc").mkdir(parents=True)
    (bundle / "lib/glibc/version").write_text("glibc 2.0")
    (bundle / "bin").mkdir()
    for name, text in {"triga": TRIGA, "triga-reference": REFERENCE, "triga-check": CHECK}.items():
        (bundle / "bin" / name).write_text(f"#!/bin/bash\n{text}")
        (bundle / "bin" / name).chmod(0o755)

    def output(*words, status, **settings):
        environment = {"PATH": os.environ["PATH"], "OCL_ICD_VENDORS": str(bundle)} | settings
        command = [bundle / "run", "--repeats", "1", *words]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stdout + done.stderr
        assert (done.stderr != "") == (status == 2), done.stderr
        return re.sub(" +", " ", done.stdout + done.stderr)

    return output


def test_the_figures_come_in_order(run):
    expected = [
        "vector_add same bits",
        # 48 MB in 24 microseconds
        "sweep CPU's bits 1.00 2000.0 GB/s 80.0% of copy 70%: met",
        "gemm exact product 1.00 46000.0 GFLOPS 92.0% of cuBLAS 90%: met",
        "poisson CPU's error 1.00 5000.9 GFLOPS 10.0% of cuBLAS none",
        "sweep CPU's bits 0.502 0.502 0.999 1,1 met",
        "Targets met: 5. Missed: 0.",
    ]
    assert [line for line in run(status=0).splitlines() if line in expected] == expected


@pytest.mark.parametrize(
    ("setting", "missed"),
    [
        ({"ROUND": "28"}, "shares: sweep"),
        ({"GFLOPS": "44999"}, "shares: gemm"),
        ({"HYBRID_ROUND": "25"}, "hybrid: sweep"),
    ],
)
def test_a_missed_target(run, setting, missed):
    assert f"MISSED: {missed}.\n" in run(missed.split()[1], status=3, **setting)


def test_hybrid_within_the_spread_of_the_gpu_alone_is_undecided(run, tmp_path):
    slower_each_time = f"echo >>{tmp_path}/runs; round=$((18 + $(wc -l <{tmp_path}/runs)))"
    settings = {"WHERE": "advect cuda", "FAULT": slower_each_time, "HYBRID_ROUND": "22"}
    assert "Undecided: sweep." in run("hybrid", "sweep", "--repeats", "3", status=0, **settings)


@pytest.mark.parametrize(
    ("words", "gpu", "why"), [((), "Emulated GPU", "EMULATED"), (("--small",), "", "small sizes")]
)
def test_only_a_gpu_at_full_size_is_judged(run, words, gpu, why):
    output = run("sweep", *words, status=0, GPU=gpu, ROUND="900")
    assert output.count(f"not judged: {why}") == 2
    assert not re.search(r"\bmet\b|MISSED", output)


@pytest.mark.parametrize(
    ("where", "fault", "message"),
    [
        ("advect cuda", "answer=wrong", "sweep FAILED: the answer differs"),
        ("advect cpu,cuda", "answer=wrong", "sweep FAILED: the answer differs"),
        ("advect cpu", "exit 1", "sweep NOT RUN: the CPU gave no answer"),
        ("advect cuda", "tasks=0", "sweep FAILED: no task ran on cuda"),
        ("advect cuda", "round=0", "sweep FAILED: the long run took no more time"),
        ("gemm cuda", "answer=wrong", "gemm FAILED with status 1"),
        ("poisson cuda", "error=0.001230001", "poisson FAILED: the answer differs"),
        ("poisson cuda", "error=null", "poisson FAILED: the report has no error"),
    ],
)
def test_a_wrong_or_missing_answer_fails(run, where, fault, message):
    assert message in run(message.split()[0], status=1, WHERE=where, FAULT=fault)


def test_a_kernel_that_differs_fails(run):
    assert "FAILED or NOT RUN: kernels: triga-check." in run("kernels", status=1, KERNELS_STATUS="1")


def test_without_cublas_the_other_shares_are_still_measured(run):
    output = run("shares", status=1, LACKS="cublas")
    assert "gemm NOT RUN: the rate of cuBLAS was not measured" in output
    assert "70%: met" in output


def test_a_program_that_hangs_costs_only_its_own_result(run):
    output = run(
        "shares", "--seconds", "6", "sweep", "gemm", status=1, WHERE="advect cuda", FAULT="exec sleep 60"
    )
    assert "sweep NOT RUN: stopped after 2 s" in output
    assert "90%: met" in output


@pytest.mark.parametrize("words", [("nothing",), ("",), ("--seconds",), ("--repeats", "0")])
def test_bad_words_are_refused(run, words):
    assert "usage: run" in run(*words, status=2)
