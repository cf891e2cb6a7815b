"""`triga poisson` solves the problem that a mesh file states, or says what else the file could mean."""

import itertools

import numpy as np
import pytest

import meshes
from meshes import Block, Mesh

pytestmark = pytest.mark.one_worker
LINEAR = ("--dirichlet", "x + 2*y - z", "--exact", "x + 2*y - z")
ACROSS = ("--dirichlet", "left=0", "--dirichlet", "right=2")
WAVE = ("--dirichlet", "0", "--source", "1 + sin(2*pi*x + 1) + y * cos(2*pi*z)")
FORMATS = [("2.2", False), ("2.2", True), ("4.0", False), ("4.0", True), ("4.1", False), ("4.1", True)]
# From Gmsh's manual, by dimension and order: the type, and the corners whose mean each further node is.
HIGHER_ORDERS = {
    (1, 2): (8, "01"),
    (2, 2): (9, "01 12 20"),
    (3, 2): (11, "01 12 20 30 32 31"),
    (1, 3): (26, "001 011"),
    (2, 3): (21, "001 011 112 122 220 200 012"),
    (3, 3): (29, "001 011 112 122 220 200 330 300 332 322 331 311 012 013 023 123"),
}


def solve(triga, mesh, *flags, form=(), **how):
    path, output = mesh.write(triga.folder / "m.msh", *form), triga.folder / "u.vtu"
    return triga.report("poisson", path, *flags, "-o", output, **how)["result"], meshes.read_vtu(output)


def refusal(triga, mesh, *flags, form=()):
    return triga.run("poisson", mesh.write(triga.folder / "m.msh", *form), *flags, status=2).stderr


def even_sided(cells_per_edge, dimension):
    """Like `meshes.crooked`, but with opposite sides alike."""
    mesh = meshes.crooked(cells_per_edge, dimension)
    on_sides = (mesh.points[:, :dimension] % 1 == 0).any(axis=1)
    mesh.points[on_sides] = np.round(mesh.points[on_sides] * cells_per_edge) / cells_per_edge
    return mesh


def raise_order(mesh, order):
    points, known = list(mesh.points), {}

    def node_between(corners):
        if corners not in known:
            known[corners] = len(points)
            points.append(mesh.points[list(corners)].mean(axis=0))
        return known[corners]

    for block in mesh.blocks:
        block.type, places = HIGHER_ORDERS[block.dimension, order]
        further = [
            [node_between(tuple(sorted(row[int(corner)] for corner in place))) for place in places.split()]
            for row in block.nodes
        ]
        block.nodes = np.hstack([block.nodes, further])
    mesh.points = np.array(points)
    return mesh


def link(mesh, dimension, axis):
    """Links the nodes at 1 on an axis to those at 0."""
    sides = (np.flatnonzero(mesh.points[:, axis] == at) for at in (1, 0))
    ordered = [nodes[np.lexsort(mesh.points[nodes].T)] for nodes in sides]
    mesh.links.append((dimension - 1, np.column_stack(ordered)))
    return mesh


def side_by_side(first, second, shift):
    """The first's left side and the second's right side keep their groups."""
    moved = [Block(it.nodes + len(first.points), it.groups) for it in second.blocks[1:]]
    points = np.vstack([first.points, second.points + shift])
    return Mesh(points, [first.blocks[0], *first.blocks[2:], *moved], first.names)


def bricks(edge, dimension, shapes):
    """The unit square or cube, numbered at random. `shapes` has the type and corners of a brick's pieces."""
    places = np.indices((edge + 1,) * dimension).reshape(dimension, -1).T
    numbers = np.random.default_rng(1).permutation(len(places)).reshape((edge + 1,) * dimension)
    points = np.zeros((len(places), 3))
    points[numbers.ravel(), :dimension] = places / edge
    origins = places[(places < edge).all(axis=1)]
    steps = [(x, y, z)[:dimension] for z in (0, 1) for x, y in [(0, 0), (1, 0), (1, 1), (0, 1)]]
    corners = np.column_stack([numbers[tuple((origins + step).T)] for step in steps])
    return Mesh(points, [Block(corners[:, chosen], type=kind) for kind, chosen in shapes], {})


SHAPES = {
    "quadrangles": (2, [(3, [0, 1, 2, 3])]),
    "hexahedra": (3, [(5, list(range(8)))]),
    "prisms": (3, [(6, [0, 1, 2, 4, 5, 6]), (6, [0, 2, 3, 4, 6, 7])]),
}


def assert_fills(grid, dimension, measure=1):
    corners = grid["Points"][grid["connectivity"], :dimension]
    sizes = np.linalg.det(corners[:, 1:] - corners[:, :1]) / (2 if dimension == 2 else 6)
    assert abs(sizes).sum() == pytest.approx(measure)
    return sizes


@pytest.mark.parametrize(("dimension", "order"), list(itertools.product([2, 3], [2, 3])))
def test_elements_of_higher_order_are_solved_on_all_their_nodes(triga, dimension, order):
    mesh = raise_order(meshes.crooked(2, dimension), order)
    result, grid = solve(triga, mesh, *LINEAR, form=["2.2" if order == 2 else "4.1"])
    assert (result["nodes"], result["n"]) == ((2 * order + 1) ** dimension, (2 * order - 1) ** dimension)
    assert result["max_error"] < 1e-14
    assert_fills(grid, dimension)
    _, grid = solve(triga, mesh, "--dirichlet", "left=0", "--neumann", "right=3", "--conductivity", "far=3")
    x = grid["Points"][:, 0]
    np.testing.assert_allclose(grid["u"], np.where(x < 0.5, 3 * x, x + 1), atol=1e-14)


def test_a_curved_side_stays_curved(triga):
    mesh = raise_order(meshes.crooked(1, 2), 2)
    mesh.points[(mesh.points == [0.5, 1, 0]).all(axis=1), 1] = 1.2
    assert_fills(solve(triga, mesh, *LINEAR)[1], 2, measure=1.1)


@pytest.mark.parametrize("shape", SHAPES)
def test_other_shapes_are_split_so_that_neighbours_match(triga, shape):
    dimension, pieces = SHAPES[shape]
    result, grid = solve(triga, bricks(3, dimension, pieces), *LINEAR)
    assert result["n"] == 2**dimension
    assert result["max_error"] < 1e-14
    assert assert_fills(grid, dimension).min() > 0


def test_pyramids_and_mixed_elements_are_split_too(triga):
    cube = bricks(1, 3, SHAPES["hexahedra"][1])
    corners = cube.blocks[0].nodes[0]
    faces = corners[[[0, 1, 2, 3], [4, 5, 1, 0], [3, 7, 4, 0], [5, 6, 2, 1], [6, 7, 3, 2]]]
    halves = corners[[[4, 6, 5], [4, 7, 6]]]
    blocks = [
        Block(np.pad(it, ((0, 0), (0, 1)), constant_values=8), type=kind)
        for kind, it in [(7, faces), (4, halves)]
    ]
    result, grid = solve(triga, Mesh(np.vstack([cube.points, [0.4, 0.5, 0.7]]), blocks, {}), *LINEAR)
    assert (result["n"], result["elements"]) == (1, 12)
    assert result["max_error"] < 1e-14
    assert assert_fills(grid, 3).min() > 0


def test_a_dented_quadrangle_is_cut_on_its_inside(triga):
    points = np.array([[2, 0, 0], [0.5, 0.5, 0], [0, 2, 0], [0, 0, 0]])
    assert_fills(solve(triga, Mesh(points, [Block(np.array([[0, 1, 2, 3]]), type=3)], {}), *LINEAR)[1], 2)


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_cell_that_is_inside_out_is_refused(triga, dimension):
    mesh = meshes.crooked(4, dimension)
    mesh.points[len(mesh.points) // 2, 0] += 0.4
    assert "cells overlap at (0." in refusal(triga, mesh, *LINEAR)


def periodic_answer(grid, axes, dimension):
    """By dense elimination, with the nodes joined by their coordinates."""
    points, cells = grid["Points"], grid["connectivity"]
    wrapped = np.round(np.where(np.isin([0, 1, 2], axes), points % 1, points), 9)
    places, unknowns = np.unique(wrapped, axis=0, return_inverse=True)
    stiffness, load = np.zeros((len(places),) * 2), np.zeros(len(places))
    for cell, size in zip(cells, meshes.measures(points, cells), strict=True):
        gradients = np.linalg.inv(np.column_stack([np.ones(len(cell)), points[cell, :dimension]]))[1:]
        x, y, z = points[cell].mean(axis=0)
        np.add.at(stiffness, np.ix_(unknowns[cell], unknowns[cell]), size * gradients.T @ gradients)
        np.add.at(
            load,
            unknowns[cell],
            (1 + np.sin(2 * np.pi * x + 1) + y * np.cos(2 * np.pi * z)) * size / len(cell),
        )
    free, u = places[:, 1] % 1 != 0, np.zeros(len(places))
    u[free] = np.linalg.solve(stiffness[np.ix_(free, free)], load[free])
    return u[unknowns]


@pytest.mark.parametrize("form", FORMATS, ids=str)
def test_periodic_links_are_read_in_every_format(triga, form):
    result, grid = solve(triga, link(even_sided(4, 2), 2, axis=0), *WAVE, form=form)
    assert result["n"] == 12
    np.testing.assert_allclose(grid["u"], periodic_answer(grid, [0], 2), atol=1e-14)


@pytest.mark.parametrize(
    ("method", "ranks"), [("auto", 1), ("schwarz", 2), ("dirichlet-neumann --subdomains 3", 1)]
)
def test_a_node_may_have_several_masters(triga, method, ranks):
    mesh = link(link(even_sided(4, 3), 3, axis=0), 3, axis=2)
    result, grid = solve(triga, mesh, *WAVE, "--method", *method.split(), ranks=ranks)
    assert result["n"] == 48
    np.testing.assert_allclose(grid["u"], periodic_answer(grid, [0, 2], 3), atol=1e-12)


@pytest.mark.parametrize("kind", ["order 2", "order 3", "hexahedra"])
def test_split_elements_are_periodic_on_all_their_nodes(triga, kind):
    mesh = bricks(3, *SHAPES[kind]) if kind in SHAPES else even_sided(2, 3)
    link(link(mesh, 3, axis=0), 3, axis=2)
    _, grid = solve(triga, mesh if kind in SHAPES else raise_order(mesh, int(kind[-1])), *WAVE)
    np.testing.assert_allclose(grid["u"], periodic_answer(grid, [0, 2], 3), atol=1e-14)


@pytest.mark.parametrize(("dimension", "cells"), list(itertools.product([2, 3], [1, 2])))
def test_a_period_may_be_only_a_cell_or_two_long(triga, dimension, cells):
    mesh = bricks(4, *SHAPES["quadrangles" if dimension == 2 else "hexahedra"])
    nodes = mesh.blocks[0].nodes
    mesh.blocks[0].nodes = nodes[mesh.points[nodes, 0].max(axis=1) <= cells / 4]
    mesh.points[:, 0] *= 4 / cells
    if dimension == 3:
        link(mesh, dimension, axis=2)
    _, grid = solve(triga, link(mesh, dimension, axis=0), *WAVE)
    np.testing.assert_allclose(grid["u"], periodic_answer(grid, [0, 2], dimension), atol=1e-14)


def test_a_sector_may_be_linked_by_a_rotation(triga):
    def square(corner):
        mesh = bricks(4 if corner == 0 else 8, *SHAPES["quadrangles"])
        mesh.points[:, :2] = corner + (1 - corner) * mesh.points[:, :2]
        return mesh

    quarter = square(0)
    rays = (np.flatnonzero(quarter.points[:, axis] == 0) for axis in (0, 1))
    quarter.links = [(1, np.column_stack([it[np.argsort(quarter.points[it].sum(axis=1))] for it in rays]))]
    flags = ("--dirichlet", "x*y*(x^2 - y^2) + x^2*y^2")
    part, whole = (solve(triga, mesh, *flags)[1] for mesh in (quarter, square(-1)))
    known = dict(zip(map(tuple, whole["Points"]), whole["u"], strict=True))
    np.testing.assert_allclose(part["u"], [known[tuple(point)] for point in part["Points"]], atol=1e-14)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (ACROSS, "u is given as 0 at (0, 0, 0) and as 2 at (1, 0, 0)"),
        (("--dirichlet", "left=0", "--neumann", "right=2"), "--neumann gives a flux at ("),
    ],
)
def test_values_that_contradict_a_link_need_a_choice(triga, flags, words):
    mesh = link(even_sided(4, 2), 2, axis=0)
    message = refusal(triga, mesh, *flags)
    assert words in message
    assert "--ignore-periodic" in message
    assert solve(triga, mesh, *flags, "--exact", "2*x", "--ignore-periodic")[0]["max_error"] < 1e-14


@pytest.mark.parametrize(("shift", "status"), [(1, 0), (0.9, 2)])
def test_a_link_without_nodes_is_followed_by_its_transform(triga, tmp_path, shift, status):
    # Three rows of four nodes, as Gmsh lists them: the left side's, the right side's, and the rest.
    entities = {"1 1": [5], "1 2": [8], "2 1": [1, 2, 3, 4, 6, 7, 9, 10, 11, 12]}
    nodes = "".join(
        f"{entity} 0 {len(tags)}\n{' '.join(map(str, tags))}\n"
        + "".join(f"{(tag - 1) % 4 / 3} {(tag - 1) // 4 / 2} 0\n" for tag in tags)
        for entity, tags in entities.items()
    )
    cells = "".join(f"{tag} {tag} {tag + 1} {tag + 5} {tag + 4}\n" for tag in (1, 2, 3, 5, 6, 7))
    transform = f"16 1 0 0 {shift} 0 1 0 0 0 0 1 0 0 0 0 1"
    path, output = tmp_path / "m.msh", tmp_path / "u.vtu"
    path.write_text(
        f"$MeshFormat\n4.1 0 8\n$EndMeshFormat\n$Nodes\n3 12 1 12\n{nodes}$EndNodes\n"
        f"$Elements\n1 6 1 7\n2 1 3 6\n{cells}$EndElements\n$Periodic\n3\n1 2 1\n{transform}\n0\n"
        f"0 2 1\n{transform}\n1\n4 1\n0 4 3\n{transform}\n1\n12 9\n$EndPeriodic\n"
    )
    triga.run("poisson", path, *WAVE, "-o", output, status=status)
    if status == 0:
        grid = meshes.read_vtu(output)
        np.testing.assert_allclose(grid["u"], periodic_answer(grid, [0], 2), atol=1e-14)


def test_a_link_that_cannot_be_followed_is_refused(triga):
    mesh = meshes.crooked(2, 2)
    mesh.points = np.vstack([mesh.points, [5, 5, 0]])
    for dimension, pairs, words in [
        (1, np.zeros((0, 2), int), "lists none of their nodes"),
        (1, np.array([[0, 9]]), "the image of node 1 is in no cell"),
        (2, np.array([[0, 8]]), "not on the boundary"),
    ]:
        mesh.links = [(dimension, pairs)]
        assert words in refusal(triga, mesh)


@pytest.mark.parametrize(("dimension", "gap"), [(2, 0), (3, 1e-11)])
def test_parts_that_touch_on_nodes_of_their_own_need_a_choice(triga, dimension, gap):
    mesh = side_by_side(even_sided(2, dimension), even_sided(2, dimension), [1 + gap, 0, 0])
    message = refusal(triga, mesh, *ACROSS)
    assert all(words in message for words in ("touch at (1, ", "--merge-nodes", "--keep-cracks"))
    result, grid = solve(triga, mesh, *ACROSS, "--merge-nodes")
    assert result["nodes"] == 5 * 3 ** (dimension - 1)
    np.testing.assert_allclose(grid["u"], grid["Points"][:, 0], atol=1e-10)
    _, grid = solve(triga, mesh, *ACROSS, "--keep-cracks")
    np.testing.assert_allclose(grid["u"], np.repeat([0, 2], 3**dimension), atol=1e-14)


def test_a_slit_within_one_part_needs_a_choice(triga):
    mesh = meshes.crooked(4, 2)
    mesh.points = np.vstack([mesh.points, mesh.points[12]])
    mesh.blocks[3].nodes[mesh.blocks[3].nodes == 12] = 25
    assert "touch at (0.5, " in refusal(triga, mesh, *ACROSS)
    assert solve(triga, mesh, *ACROSS, "--exact", "2*x", "--merge-nodes")[0]["max_error"] < 1e-14


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize(
    ("cells", "shift"),
    [(4, [1, 0, 0]), (2, [1, 0.9, 0]), (2, [0.7, 0.1, 0])],
    ids=["finer", "slid", "overlapping"],
)
def test_faces_that_do_not_match_cannot_be_merged(triga, dimension, cells, shift):
    mesh = side_by_side(meshes.crooked(2, dimension), meshes.crooked(cells, dimension), shift)
    message = refusal(triga, mesh, *ACROSS, "--merge-nodes")
    assert "their faces do not match" in message
    assert "--keep-cracks" in message


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("shift", [[1.00001, 0, 0], [1, 1, 0]], ids=["gap", "corner"])
def test_parts_with_no_face_in_common_are_separate(triga, dimension, shift):
    part = meshes.crooked(2, dimension)
    _, grid = solve(triga, side_by_side(part, part, shift), *ACROSS)
    np.testing.assert_allclose(grid["u"], np.repeat([0, 2], 3**dimension), atol=1e-14)


def skin():
    solid = meshes.crooked(2, 3)
    faces = np.vstack([np.delete(solid.elements(3), corner, axis=1) for corner in range(4)])
    faces, counts = np.unique(np.sort(faces), axis=0, return_counts=True)
    return Mesh(solid.points, [solid.blocks[0], Block(faces[counts == 1])], {(2, 1): "left"})


@pytest.mark.parametrize("version", ["2.2", "4.1"])
def test_the_skin_of_a_volume_needs_a_choice(triga, version):
    mesh, flags = skin(), ("--dirichlet", "left=3", "--exact", "3")
    mesh.blocks[0].groups = (1,)
    mesh.blocks.append(Block(np.zeros((0, 4), int)))
    message = refusal(triga, mesh, *flags, form=[version])
    assert all(words in message for words in ("volume", "If the solid is meant", "--surface"))
    result, _ = solve(triga, mesh, *flags, "--surface", form=[version])
    assert (result["dimension"], result["n"]) == (2, 17)
    assert result["max_error"] < 1e-14


def test_a_closed_surface_in_a_model_without_volumes_is_solved(triga):
    assert solve(triga, skin(), "--dirichlet", "left=3", "--source", "1")[0]["max"] > 3


@pytest.mark.parametrize(
    ("version", "words"), [("4.1", "no elements in volume 4"), ("2.2", "of the group 'right'")]
)
def test_a_part_without_elements_needs_a_choice(triga, version, words):
    mesh, flags = meshes.crooked(4, 3), ("--dirichlet", "both ends=1", "--source", "2")
    mesh.blocks[3].nodes = mesh.blocks[3].nodes[:0]
    message = refusal(triga, mesh, *flags, form=[version])
    assert words in message
    assert "--skip-unmeshed" in message
    result, _ = solve(triga, mesh, *flags, "--skip-unmeshed", form=[version])
    assert result["nodes"] == 75
    # The cut at x = 1/2 is insulated.
    assert result["max"] == pytest.approx(1.25, abs=0.05)


def test_the_faces_of_a_missing_part_tell_of_it_although_no_flag_names_them(triga):
    mesh = meshes.crooked(4, 3)
    mesh.blocks[3].nodes = mesh.blocks[3].nodes[:0]
    assert "--skip-unmeshed" in refusal(triga, mesh, form=["2.2"])
    assert solve(triga, mesh, "--skip-unmeshed", form=["2.2"])[0]["nodes"] == 75


@pytest.mark.parametrize(("shift", "status"), [((0, 0, 1), 2), ((2, 0, 0), 0)])
def test_two_parallel_ends_alone_may_be_those_of_a_solid(triga, tmp_path, shift, status):
    square = np.array([[0.0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
    halves = np.array([[0, 1, 2], [0, 2, 3]])
    blocks = [Block(halves, (1,)), Block(halves + 4, (2,))]
    mesh = Mesh(np.vstack([square, square + shift]), blocks, {(2, 1): "left", (2, 2): "right"})
    run = triga.run("poisson", mesh.write(tmp_path / "m.msh", "2.2"), *ACROSS, status=status)
    assert ("If the solid is meant" in run.stderr) == (status == 2)


@pytest.mark.parametrize(("tag", "status"), [(100001, 0), (100002, 2)])
def test_the_surface_that_gmsh_adds_for_a_compound_is_no_missing_part(triga, tmp_path, tag, status):
    path = tmp_path / "m.msh"
    path.write_text(
        "$MeshFormat\n4.1 0 8\n$EndMeshFormat\n"
        f"$Entities\n0 0 2 0\n1 0 0 0 1 1 0 0 0\n{tag} 0 0 0 1 1 0 0 0\n$EndEntities\n"
        "$Nodes\n1 3 1 3\n2 1 0 3\n1\n2\n3\n0 0 0\n1 0 0\n0 1 0\n$EndNodes\n"
        "$Elements\n1 1 1 1\n2 1 2 1\n1 1 2 3\n$EndElements\n"
    )
    assert (f"surface {tag}" in triga.run("poisson", path, status=status).stderr) == (status == 2)


def test_one_file_of_a_partitioned_mesh_is_not_the_whole(triga, tmp_path):
    path = tmp_path / "m.msh"
    start = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n4\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 1 1 0\n$EndNodes\n"
    for second, status in [(1, 2), (2, 0)]:
        path.write_text(
            f"{start}$Elements\n2\n1 2 4 0 1 1 1 1 2 3\n2 2 4 0 1 1 {second} 2 4 3\n$EndElements\n"
        )
        assert ("no elements in partition 2" in triga.run("poisson", path, status=status).stderr) == (
            status == 2
        )
