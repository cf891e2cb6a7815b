"""Jobs from file to file whose work is in proportion to their number of items."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

SWEEPS = ("--horizon", 20)
ARRAY = "%%MatrixMarket matrix array real general"
COORDINATES = "%%MatrixMarket matrix coordinate real"


def write(path: Path, header: str, lines: Iterable[str] = ()) -> Path:
    with path.open("w") as file:
        file.write(header)
        file.writelines(lines)
    return path


def prism_model(folder: Path, states: int) -> list[object]:
    lines = (f"{s} 0 {s // 2} 0.5 back\n{s} 0 {s} 0.5 back\n{s} 1 0 1 reset\n" for s in range(states))
    model = write(folder / "m.tra", f"{states} {2 * states} {3 * states}\n", lines)
    write(folder / "m.srew", f"{states} {states}\n", (f"{s} 1.5\n" for s in range(states)))
    write(folder / "m.sta", "(x)\n", (f"{s}:({s})\n" for s in range(states)))
    return ["mdp", model, *SWEEPS, "-o", folder / "policy.csv"]


def drn_model(folder: Path, states: int) -> list[object]:
    """Each state has a label and an action of its own."""
    lines = (f"state {s} [1] at{s}\naction go{s}\n{s // 2} : 1\n" for s in range(states))
    model = write(folder / "m.drn", f"@type: MDP\n@nr_states\n{states}\n@model\n", lines)
    return ["mdp", model, *SWEEPS, "-o", folder / "policy.npz"]


def cassandra_model(folder: Path, states: int) -> list[object]:
    """All the states are named on one line."""
    names = " ".join(f"s{s}" for s in range(states))
    lines = (f"T: * : s{s} : s{s // 2} 1\n" for s in range(states))
    model = write(folder / "m.mdp", f"states: {names}\nactions: 2\nR: * : * : * 1\n", lines)
    return ["mdp", model, *SWEEPS, "-o", folder / "policy.csv"]


def sparse_arrays(folder: Path, states: int) -> list[object]:
    entries = np.arange(16 * states)
    np.savez(
        folder / "m.npz",
        indptr=np.arange(0, entries.size + 1, 4),
        indices=((entries // 16 + entries % 16) % states).astype(np.int32),
        data=np.full(entries.size, 0.25),
        R=np.ones((states, 4)),
    )
    return ["mdp", folder / "m.npz", *SWEEPS, "-o", folder / "policy.npz"]


def text_product(folder: Path, rows: int) -> list[object]:
    """A tall matrix times a small one."""
    ten = "".join(f"{value!r}\n" for value in np.random.default_rng(0).random(10).tolist())
    a, b = (write(folder / f"{count}.mtx", f"{ARRAY}\n{count} 10\n", [ten] * count) for count in (rows, 10))
    return ["gemm", a, b, "-o", folder / "c.mtx"]


def coordinates_to_tiles(folder: Path, rows: int) -> list[object]:
    """The entries are scattered, and the slices many."""
    lines = (f"{row * 7919 % rows + 1} {row % 20 + 1} 0.125\n" for row in range(rows))
    matrix = write(folder / "a.mtx", f"{COORDINATES} general\n{rows} 20 {rows}\n", lines)
    return ["convert", matrix, folder / "a.tiles", "--slice-size", 2000]


def tracer(folder: Path, items: int) -> list[object]:
    rows, columns = items // 25, 100
    np.savez(
        folder / "in.npz",
        psi=np.random.default_rng(0).random((rows, columns)),
        courant_0=np.full((rows + 1, columns), 0.2),
        courant_1=np.full((rows, columns + 1), 0.1),
    )
    return ["advect", folder / "in.npz", "--steps", 100, "-o", folder / "out.npz"]


def banded_system(folder: Path, rows: int) -> list[object]:
    """The factors of a band grow as it does, unlike those of a square or cubic lattice."""
    lines = (f"{i} {i} 5\n{i + 1} {i} -1\n{i + 8} {i} -1\n" for i in range(1, rows + 1))
    last = "".join(f"{i} {i} 5\n" for i in range(rows + 1, rows + 9))
    header = f"{COORDINATES} symmetric\n{rows + 8} {rows + 8} {3 * rows + 8}\n{last}"
    return ["solve", write(folder / "a.mtx", header, lines), "-o", folder / "x.mtx"]


def strip_mesh(folder: Path, nodes: int) -> list[object]:
    """A strip ten nodes wide, with a physical group for each row of triangles."""
    corners = [node for node in range(1, nodes - 9) if node % 10]
    points = "".join(f"{node + 1} {node // 10} {node % 10} 0\n" for node in range(nodes))
    triangles = (
        f"{2 * n} 2 1 {n // 10 + 1} {n} {n + 1} {n + 10}\n"
        f"{2 * n + 1} 2 1 {n // 10 + 1} {n + 1} {n + 11} {n + 10}\n"
        for n in corners
    )
    header = f"$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n{nodes}\n{points}$EndNodes\n"
    mesh = write(folder / "m.msh", f"{header}$Elements\n{2 * len(corners)}\n", [*triangles, "$EndElements\n"])
    return ["poisson", mesh, "--source", 1, "-o", folder / "u.vtu"]


def shock_tube(folder: Path, zones: int) -> list[object]:
    """With a region for every thousand zones."""
    length = zones // 100
    header = (
        f"gamma = 1.4\ndomain = {{upper = [{length}, 10, 10], zones = [{length}, 10, 10]}}\n"
        "time.end = 1000\nbackground = {density = 1, pressure = 1}\n"
    )
    regions = (
        f'[[region]]\nshape = "box"\nlower = [{x}, 0, 0]\nupper = [{x + 5}, 10, 10]\npressure = 2\n'
        for x in range(0, length, 10)
    )
    return ["hydro", write(folder / "p.toml", header, regions), "--max-cycles", 5, "-o", folder / "out.npz"]
