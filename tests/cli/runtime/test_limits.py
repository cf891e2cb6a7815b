"""Input past a limit of docs/limits.md is refused with its place and cause, and in little memory."""

import gzip
import io
import re
import struct
import sys
import zipfile

import numpy as np
import pytest

from driver import ROOT

MIB = 2**20
# A process starts with the peak of the one that forked it, so a small one stands between.
WITH_PEAK = (
    sys.executable,
    "-Sc",
    "import os, sys; _, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0); "
    "print(usage.ru_maxrss * 1024); sys.exit(os.waitstatus_to_exitcode(status))",
)
ARRAY = "%%MatrixMarket matrix array real general\n"
SPARSE = "%%MatrixMarket matrix coordinate real general\n"
MESH = "$MeshFormat\n4.1 0 8\n$EndMeshFormat\n"
MDP = "mdp {} --horizon 1"
CONVERT = "convert {} out.npy"
SOLVE = "solve eye.mtx {}"
WIND = "advect --wind {} --release 0,0,1000 --dt 1 --steps 1"
PLATFORM = "simulate --platform {} -- mdp --example forest --states 9 --horizon 1"


def npy(shape, data=b"", descr="<f8"):
    header = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}}}".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data


def npz(**arrays):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, array in arrays.items():
            archive.writestr(f"{name}.npy", array)
    return content.getvalue()


def bomb(start, filler=b"\0", mib=1024):
    return gzip.compress(start) + gzip.compress(filler * (MIB // len(filler))) * mib


def netcdf(*words):
    return b"CDF\1" + b"".join(word if isinstance(word, bytes) else struct.pack(">i", word) for word in words)


ONE = npy((1, 1), struct.pack("d", 1))
X = (1, b"x\0\0\0")
CORRUPT = "the header is cut off or corrupt"
CASSANDRA = "states: {}\nactions: 1\nobservations: {}\n"
MANY_GROUPS = (
    f"{MESH}$Entities\n1 0 0 0\n1 0 0 0 9000 {' '.join(map(str, range(9000)))}\n$EndEntities\n"
    "$Nodes\n1 1 1 1\n0 1 0 1\n1\n0 0 0\n$EndNodes\n$Elements\n1 50000 1 1\n0 1 15 50000\n" + "1 1\n" * 50000
)

# The file's name, its content, the command, and what follows the name in the message.
CLAIMS = [
    ("rows.mtx", SPARSE + "2147483648 1 0\n", CONVERT, ":2: a matrix in this format can have at most"),
    ("entries.mtx", ARRAY + "2000000 2000000\n1\n", CONVERT, ":3: the file ends after 1 of"),
    ("sides.mtx", ARRAY + "1 2000000000\n1\n", SOLVE, ":2: the file is too short for 2000000000 entries"),
    ("zeros.mtx", SPARSE + "1 2000000000 1\n1 1 1\n", SOLVE, ":2: 2000000000 columns are too many"),
    ("shape.npy", npy((10**6, 10**6)), CONVERT, ": is cut off, or its header is wrong"),
    ("empty.npy", npy((0, 2**62)), CONVERT, ": has the shape (0, 4611686018427387904); an empty array's"),
    ("axes.npy", npy((1,) * 65), CONVERT, ": the array has more than 64 axes"),
    ("header.npy", b"\x93NUMPY\2\0\xff\xff\xff\x7f", CONVERT, ": the array's header claims 2147483647 bytes"),
    ("bomb.npy.gz", bomb(ONE), CONVERT, f": unpacks to more than the {len(ONE)} bytes"),
    ("sides.npy.gz", bomb(ONE), SOLVE, f": unpacks to more than the {len(ONE)} bytes"),
    ("bomb.npz.gz", bomb(b"no"), "advect {} --steps 1", ": is not an .npz archive"),
    ("bomb.bin.gz", bomb(struct.pack(">4i", 1211216, 1, 1, -1)), MDP, ": unpacks to more than the 24 bytes"),
    ("rows.bin", struct.pack(">4i", 1211216, 2**30, 2**30, 2**30), MDP, ": the header's 1073741824 rows"),
    ("shape.npz", npz(P=npy((4, 10**5, 10**5))), MDP, ": array P: is cut off, or its header is wrong"),
    (
        "label.npz",
        npz(P=ONE, R=ONE, init=npy((20 * MIB,), bytes(20 * MIB), "|i1")),
        MDP,
        ": array init: has the shape (20971520,)",
    ),
    ("counts.tra", "9 2000000000 2000000000\n0 0 0 1\n", MDP, ":1: the file is too short"),
    ("states.tra", "mdp\n0 0 2000000000 1\n", MDP, ":2: 2000000001 states are too many"),
    ("states.drn", "@type: MDP\n@nr_states\n2000000000\n@model\n", MDP, ":3: the file is too short"),
    (
        "states.mdp",
        CASSANDRA.format(10**9, 1) + "T: * identity\n",
        MDP,
        ":1: 1000000000 states and",
    ),
    ("wild.mdp", CASSANDRA.format(10**5, 1) + "T: * uniform\n", MDP, ":1: 100000 states and 1 actions make"),
    (
        "zeros.mdp",
        CASSANDRA.format(10**6, 1) + "".join(f"T: * : * : {state} 0\n" for state in range(999)),
        MDP,
        ":1: 1000000 states and 1 actions make the wildcards expand",
    ),
    ("seen.mdp", CASSANDRA.format(1, 2 * 10**8) + "T: * identity\nO: * uniform\n", MDP, ":3: 200000000 obs"),
    (
        "weights.mdp",
        CASSANDRA.format(10**4, 10**4) + "T: * uniform\nO: * uniform\nR: * : * : * : 0 1\n",
        MDP,
        ":1: 10000 states and 1 actions make 1e+12 rewards to weight",
    ),
    ("nodes.msh", MESH + "$Nodes\n1 2000000000 1 1\n0 1 0 2000000000\n", "poisson {}", ":6: expected a node"),
    ("groups.msh", MANY_GROUPS, "poisson {}", ":486: the elements are in more than 64 physical groups each"),
    (
        "dimensions.nc",
        netcdf(0, 10, 2**31 - 1),
        WIND,
        f": byte 12: {CORRUPT}: the file is too short",
    ),
    (
        "name.nc",
        netcdf(0, 10, 1, 1200, b"x" * 1200, 1, 0, 0, 0, 0),
        WIND,
        f": byte 16: {CORRUPT}: 1200 b",
    ),
    ("values.nc", netcdf(0, 0, 0, 12, 1, *X, 6, 2**30, 0, 0), WIND, f": byte 36: {CORRUPT}: the file is"),
    (
        "axes.nc",
        netcdf(0, 10, 1, *X, 1, 0, 0, 11, 1, *X, 2000, bytes(8000), 0, 0, 1, 4, 8076, 0),
        WIND,
        f": byte 52: {CORRUPT}: 2000 axes of a variable are more than the 1024",
    ),
    ("brackets.toml", "# [\ngamma = " + "[" * 10**6, "hydro {}", ":2: brackets are nested more than 16 deep"),
    ("key.toml", "\n" + "a." * 10**6 + "a = 1", "hydro {}", ":2: the keys have more than 256 dots"),
    ("table.toml", "[" + "',#\"'." * 10**5 + "a]", "hydro {}", ":1: the keys have more than 256 dots"),
    ("deep.json", '/* " */\n' + "[" * 10**6, "models --import {}", ":2: nested more than 16 deep"),
    ("large.json", " " * MIB + "{}", PLATFORM, ": over 1 MiB"),
]
# These are known to be too long only when the limit has been read.
ENDLESS = [
    ("line.tra.gz", bomb(b"1 1 1\n", b"1"), MDP, ":2: the line is longer than 64 MiB", 128),
    (
        "line.mtx.gz",
        bomb(f"{ARRAY}2 1\n1\n".encode(), b"1"),
        CONVERT,
        ":4: the line is longer than 64 MiB",
        160,
    ),
    (
        "lines.tra.gz",
        bomb(b"1 1 1\n", b"0 0 0 0\n"),
        "mdp {} --reach init",
        ":1000003: the header promises",
        32,
    ),
    ("large.toml.gz", bomb(b"", b"\n"), "hydro {}", ": this is too large to be a problem file", 32),
]


def run_with_peak(triga, command, status):
    run = triga.run(*command.split(), under=WITH_PEAK, status=status)
    return run.stderr, int(run.stdout.split()[-1])


@pytest.fixture(scope="module")
def usual_peak(triga):
    (triga.folder / "eye.mtx").write_text(ARRAY + "1 1\n1\n")
    (triga.folder / "lines.lab").write_text('0="init"\n0: 0\n')
    return run_with_peak(triga, "solve eye.mtx", 0)[1]


@pytest.mark.parametrize("case", [(*claim, 0) for claim in CLAIMS] + ENDLESS, ids=lambda case: case[0])
def test_input_past_a_limit_is_refused_without_the_memory_that_it_claims(triga, usual_peak, case):
    name, content, command, message, buffer_mib = case
    (triga.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    stderr, peak = run_with_peak(triga, command.format(name), 2)
    (triga.folder / name).unlink()
    assert name + message in stderr
    assert peak - usual_peak < (32 + buffer_mib) * MIB


@pytest.mark.parametrize(("form", "line"), [("{}\n2 1\n3\n4\n", 2), ("2 1\n3\n{}\n4\n", 4)])
def test_a_line_may_have_64_mib(triga, tmp_path, form, line):
    path = tmp_path / "a.mtx"
    path.write_text(ARRAY + form.format("%" * 64 * MIB))
    triga.run("convert", path, tmp_path / "a.npy")
    assert np.load(tmp_path / "a.npy").tolist() == [[3], [4]]
    path.write_text(ARRAY + form.format("%" * (64 * MIB + 2)))
    stderr = triga.run("convert", path, tmp_path / "a.npy", status=2).stderr
    path.unlink()
    assert f"{path}:{line}: the line is longer than 64 MiB" in stderr


def test_a_formula_is_limited_in_length_and_not_in_depth(triga):
    def largest(source):
        return triga.report("poisson", "--box", 2, "--source", source)["result"]["max"]

    assert largest("(" * 2000 + "3" + ")" * 2000) == largest("3") > 0
    assert "too long" in triga.run("poisson", "--box", 2, "--source", "1+" * 10_000 + "1", status=2).stderr


def test_dots_and_brackets_in_numbers_and_comments_do_not_count_as_nesting(triga, tmp_path):
    outputs = ", ".join(str(index / 10_000) for index in range(1, 1000))
    text = re.sub(
        r"outputs = \[.*?\]", f"outputs = [{outputs}]", (ROOT / "examples/hydro/sod.toml").read_text()
    )
    assert "0.0999" in text
    (tmp_path / "p.toml").write_text("# " + "[a." * 1000 + "\n" + text)
    assert triga.report("hydro", tmp_path / "p.toml", "--max-cycles", 2)["result"]["cycles"] == 2


def test_deeply_nested_timings_in_the_home_folder_count_as_damaged(triga):
    path = triga.folder / "home/models/deep.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text('{"format": 2, "checksum": "", "codelets": ' + "[" * 10**6 + "]" * 10**6 + "}")
    try:
        run = triga.run("models")
    finally:
        path.unlink()
    assert "deep.json" in run.stdout + run.stderr


# At these sizes, a reader that compares each item with all the others outlasts the driver's patience.


def test_a_manifest_of_very_many_slices_is_checked_for_overlaps(triga, tmp_path):
    count = 600_000
    slices = "".join(f"slice 0 1 {index} {index + 1} s{index}\n" for index in [*range(count), 77])
    (tmp_path / "manifest.txt").write_text(f"triga-tiles 1\nshape 1 {count}\n{slices}")
    stderr = triga.run("convert", tmp_path, "out.npy", status=2).stderr
    assert f"manifest.txt:{count + 3}: the slice overlaps 's77'" in stderr


def test_repeated_wildcards_cost_nothing_for_each_state(triga, tmp_path):
    statements = "T: * identity\n" + "R: * : * : * 5\n" * 200_000 + "R: * : * : * 3\n"
    (tmp_path / "m.mdp").write_text(f"states: 1000000\nactions: 1\n{statements}")
    assert triga.report("mdp", tmp_path / "m.mdp", "--horizon", 1)["result"]["initial_value"] == 3


def test_very_many_triangles_may_share_a_node(triga, tmp_path):
    count = 400_000
    nodes = "".join(f"{index + 2} {index} 1 0\n" for index in range(count + 1))
    triangles = "".join(f"{index} 2 0 1 {index + 2} {index + 3}\n" for index in range(count))
    (tmp_path / "fan.msh").write_text(
        f"{MESH.replace('4.1', '2.2')}$Nodes\n{count + 2}\n1 0 0 0\n{nodes}$EndNodes\n"
        f"$Elements\n{count + 1}\n{triangles}{count} 2 0 3 1 2\n$EndElements\n"
    )
    assert f" {count} triangles" in triga.run("poisson", tmp_path / "fan.msh", "--source", 1).stdout
