"""The bytes by which the bundle's `run` judges a GPU are those that the emulator counts."""

import json

import pytest

from driver import ROOT
from emulation import Emulated, needs_emulator

pytestmark = needs_emulator


def table(name):
    lines = (ROOT / "tools/bundle" / name).read_text().splitlines()
    rows = ([field.strip() for field in line.split("|")] for line in lines if line and line[0] != "#")
    return {name: fields for name, *fields in rows}


BENCHMARKS = table("benchmarks.txt")
BYTES = table("device-bytes.txt")


def bytes_of_a_round(triga, arguments, size, lengths):
    gpu = Emulated(triga.program, triga.folder, TRIGA_EMULATOR_MULTIPROCESSORS="1")
    lengths, *flags = lengths.split()

    def count(length):
        words = arguments.format(N=size, R=length).split() + flags
        result = gpu.report(*words, "--devices", "cuda", flags=("--counters", "counts.json"))["result"]
        (rounds,) = (result[name] for name in ("steps", "cycles", "sweeps") if name in result)
        return rounds, json.loads((triga.folder / "counts.json").read_text())["device_bytes"]

    (few, first), (many, second) = map(count, lengths.split(","))
    return (second - first) / (many - few)


def test_every_benchmark_with_rounds_has_its_bytes():
    assert {name for name, (_, arguments, *_) in BENCHMARKS.items() if "{R}" in arguments} == BYTES.keys()


@pytest.mark.parametrize("name", BYTES)
def test_the_table_has_the_emulators_bytes(triga, name):
    """Halos make a small grid's bytes a cell far too many. So this fits a (N + h)^D to two sizes."""
    listed, power, sizes, lengths = BYTES[name]
    _, arguments, _, full = BENCHMARKS[name]
    full_size, power = int(full.split()[0]), int(power)
    sizes = [int(size) for size in sizes.split(",")]
    roots = [bytes_of_a_round(triga, arguments, size, lengths) ** (1 / power) for size in sizes]
    slope = (roots[1] - roots[0]) / (sizes[1] - sizes[0]) if sizes[1:] else roots[0] / sizes[0]
    counted = ((roots[0] + slope * (full_size - sizes[0])) / full_size) ** power
    assert float(listed) == pytest.approx(counted, rel=0.02), f"write {counted:.1f} in device-bytes.txt"
