"""`triga poisson`: its answers, its meshes and its refusals."""

import gzip

import numpy as np
import pytest

import meshes

pytestmark = pytest.mark.one_worker
PROBLEM = (
    *("--dirichlet", "left=1 + y", "--neumann", "right=y - z"),
    *("--source", "far=5 * (y >= 0.45)", "--source", "sin(x)", "--conductivity", "near=3 + x * y"),
)


def solve(triga, tmp_path, *arguments, **how):
    output = tmp_path / "u.vtu"
    result = triga.report("poisson", *arguments, "-o", output, **how)["result"]
    assert result["backward_error"] <= 1e-14
    return result, meshes.read_vtu(output)


def answer_to_problem(mesh, dimension):
    x, y, _ = mesh.points.T
    return meshes.solve(
        mesh.points,
        mesh.elements(dimension),
        conductivity=lambda x, y, _: 3 + x * y if x < 0.5 else 1,
        source=lambda x, y, _: np.sin(x) if x < 0.5 else 5 * (y >= 0.45),
        fixed=np.where(x == 0, 1 + y, np.nan),
        faces=mesh.elements(dimension - 1, group=2),
        flux=lambda _, y, z: y - z,
    )


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("version", ["2.2", "4.0", "4.1"])
@pytest.mark.parametrize("encoding", [{}, {"binary": True}, {"binary": True, "order": ">"}], ids=str)
def test_every_format_gives_the_finite_element_solution(triga, tmp_path, dimension, version, encoding):
    mesh = meshes.crooked(4, dimension)
    expected, points = answer_to_problem(mesh, dimension), mesh.points
    # A node of no element, one of no cell, and tags that are sparse and out of order.
    mesh.points = np.vstack([points, [[5, 5, 5], [6, 6, 6]]])
    mesh.blocks.append(meshes.Block(np.array([[len(points)]])))
    mesh.tags = np.random.default_rng(1).permutation(len(mesh.points)) * 1000003 + 2

    result, grid = solve(triga, tmp_path, mesh.write(tmp_path / "m.msh", version, **encoding), *PROBLEM)

    np.testing.assert_array_equal(grid["Points"], points)
    np.testing.assert_array_equal(grid["connectivity"], mesh.elements(dimension))
    np.testing.assert_allclose(grid["u"], expected, rtol=1e-11)
    assert set(grid["types"]) == {5 if dimension == 2 else 10}
    assert result["max"] == grid["u"].max()


@pytest.mark.parametrize(
    ("method", "ranks", "devices"),
    [
        ("lu", 1, "opencl"),
        ("ldlt", 2, "cpu"),
        ("schwarz --subdomains 5", 3, "cpu"),
        ("schwarz --multiplicative --krylov gmres", 1, "opencl"),
        ("schur", 2, "cpu,opencl"),
        ("dirichlet-neumann", 4, "cpu"),
        ("dirichlet-neumann --subdomains 5", 2, "cpu"),
        ("dirichlet-neumann --subdomains 500", 1, "cpu"),
    ],
)
def test_every_method_gives_it_on_any_machine(triga, tmp_path, method, ranks, devices):
    mesh = meshes.crooked(6, 3)
    machine = ("--devices", devices, "--tile-size", "16K")
    path = mesh.write(tmp_path / "m.msh")
    result, grid = solve(triga, tmp_path, path, *PROBLEM, "--method", *method.split(), *machine, ranks=ranks)
    assert result["method"] == method.split()[0]
    np.testing.assert_allclose(grid["u"], answer_to_problem(mesh, 3), rtol=1e-10)


@pytest.mark.parametrize(("dimension", "sizes"), [(2, (16, 32)), (3, (8, 16))])
@pytest.mark.parametrize("shape", ["box", "crooked"])
def test_the_error_falls_at_second_order(triga, tmp_path, dimension, sizes, shape):
    errors = []
    for size in sizes:
        problem = ("--box", size, "--dimension", dimension)
        if shape == "crooked":
            problem = (meshes.crooked(size, dimension).write(tmp_path / "m.msh"), "--manufactured")
        result, grid = solve(triga, tmp_path, *problem)
        error = grid["u"] - np.sin(np.pi * grid["Points"][:, :dimension]).prod(axis=1)
        np.testing.assert_allclose(grid["error"], error, atol=1e-14)
        assert result["max_error"] == pytest.approx(abs(error).max())
        assert result["l2_error"] == pytest.approx(np.sqrt((error**2).sum() / size**dimension), rel=0.05)
        errors.append(result["l2_error"])
    assert np.log2(errors[0] / errors[1]) == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_box_has_named_sides_and_reproduces_a_linear_solution(triga, tmp_path, dimension):
    fluxes = {"xmin": -1, "xmax": 1, "ymin": -2, "ymax": 2, "zmin": -3, "zmax": 3}
    for fixed in list(fluxes)[: 2 * dimension]:
        flags = [
            f"--neumann={side}={flux}"
            for side, flux in list(fluxes.items())[: 2 * dimension]
            if side != fixed
        ]
        _, grid = solve(
            triga, tmp_path, "--box", 3, "--dimension", dimension, "--dirichlet", "x + 2*y + 3*z", *flags
        )
        np.testing.assert_allclose(grid["u"], grid["Points"] @ [1, 2, 3], atol=1e-13)
    corners = grid["Points"][grid["connectivity"], :dimension]
    assert (np.linalg.det(corners[:, 1:] - corners[:, :1]) > 0).all()


def test_a_mesh_alone_gets_a_unit_source_and_a_zero_boundary_in_any_plane(triga, tmp_path):
    mesh = meshes.crooked(6, 2)
    fixed = np.where((mesh.points[:, :2] % 1 == 0).any(axis=1), 0, np.nan)
    expected = meshes.solve(
        mesh.points, mesh.elements(2), lambda *_: 1, lambda *_: 1, fixed, mesh.elements(1), lambda *_: 0
    )
    mesh.points = mesh.points @ np.linalg.qr(np.random.default_rng(1).normal(size=(3, 3)))[0]
    _, grid = solve(triga, tmp_path, mesh.write(tmp_path / "m.msh"))
    np.testing.assert_allclose(grid["u"], expected, atol=1e-14)


def test_groups_go_by_tag_too_and_a_later_setting_wins(triga, tmp_path):
    path = meshes.crooked(4, 2).write(tmp_path / "m.msh", "2.2")
    _, grid = solve(
        triga, tmp_path, path, "--dirichlet", "both ends=4", "--dirichlet", "1=0", "--conductivity", "1=3"
    )
    x = grid["Points"][:, 0]
    np.testing.assert_allclose(grid["u"], np.where(x < 0.5, 2 * x, 6 * x - 2), atol=1e-13)


@pytest.mark.parametrize("method", ["auto", "schwarz", "schur", "dirichlet-neumann"])
@pytest.mark.parametrize("size", [1, 2])
def test_a_box_with_one_unknown_or_none_is_solved(triga, tmp_path, method, size):
    result, grid = solve(triga, tmp_path, "--box", size, "--dirichlet", "x", "--method", method)
    assert result["n"] == size - 1
    np.testing.assert_allclose(grid["u"], grid["Points"][:, 0])


@pytest.mark.parametrize(
    "resave",
    [
        gzip.compress,
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b" \r\n").strip(),
        lambda text: text.decode().encode("utf-16"),
    ],
)
def test_a_mesh_is_read_however_it_was_saved(triga, tmp_path, resave):
    mesh = meshes.crooked(4, 2)
    path = mesh.write(tmp_path / "m.msh")
    path.write_bytes(resave(path.read_bytes()))
    np.testing.assert_allclose(solve(triga, tmp_path, path, *PROBLEM)[1]["u"], answer_to_problem(mesh, 2))


def test_a_part_without_a_given_value_is_singular(triga, tmp_path):
    mesh = meshes.crooked(2, 2)
    mesh.points = np.vstack([mesh.points, [[3, 0, 0], [4, 0, 0], [3, 1, 0]]])
    mesh.blocks.append(meshes.Block(np.array([[9, 10, 11]])))
    path, output = mesh.write(tmp_path / "m.msh"), tmp_path / "u.vtu"
    run = triga.run("poisson", path, "--dirichlet", "left=0", "-o", output, status=1, ranks=2)
    assert "singular: u is given nowhere on the part of the mesh with node 10 at (3, 0, 0)" in run.stderr
    assert not output.exists()
    assert triga.report("poisson", path, "--method", "dirichlet-neumann")["result"]["n"] == 1


TRIANGLE = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n3\n1 0 0 0\n2 1 0 0\n3 0 1 0\n$EndNodes\n"
TRIANGLE += "$Elements\n1\n1 2 2 0 1 1 2 3\n$EndElements\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("$MeshFormat", "Point(1) = {0, 0, 0};", ":1: expected '$MeshFormat'"),
        (TRIANGLE, "", ":1: expected '$MeshFormat', found the end of the file"),
        ("2.2", "3.0", ":2: format '3.0' is not supported"),
        ("2 1 0 0", "2 1,5 0 0", ":7: expected a coordinate, found '1,5'"),
        ("2 1 0 0", "2 nan 0 0", ":7: node 2 has the coordinate nan"),
        ("2 1 0 0", "2 1 0 0 0", ":7: expected the end of the line"),
        ("2 1 0 0", "1 1 0 0", ":7: node 1 is defined twice"),
        ("2 1 0 0", "2 0 2 0", ": the element with nodes 1, 2, 3 has no area"),
        ("\n3\n", "\n2\n", ":8: expected '$EndNodes'"),
        ("\n3\n", "\n2000000000\n", ":9: expected a node's tag, found '$EndNodes'"),
        ("1 2 3\n", "1 2 4\n", ":12: element 1 has node 4, which is not defined"),
        ("1 2 2 0", "1 0 2 0", ":12: 0 is not an element type"),
        ("1 2 2 0", "1 16 2 0", ":12: the mesh has elements of type 16; of second or higher order, only"),
        (
            "$EndElements\n",
            "$EndElements\n$Periodic\n1\n1 2 1\n1\n2 x\n",
            ":18: expected a node's tag, found 'x'",
        ),
        ("1 2 2 0 1 1 2 3", "1 1 2 0 1 1 2", ": there are no triangles or tetrahedra"),
        ("$EndElements\n", "", ":12: expected '$EndElements', found the end of the file"),
    ],
)
def test_a_bad_mesh_is_refused_with_the_place_and_the_cause(triga, tmp_path, old, new, message):
    path = tmp_path / "m.msh"
    path.write_text(TRIANGLE.replace(old, new, 1))
    assert f"{path}{message}" in triga.run("poisson", path, status=2).stderr


@pytest.mark.parametrize("version", ["2.2", "4.1"])
def test_a_binary_mesh_that_is_cut_short_is_refused(triga, tmp_path, version):
    path = meshes.crooked(2, 3).write(tmp_path / "m.msh", version, binary=True)
    whole = path.read_bytes()
    for length in range(22, len(whole) - 2, len(whole) // 7):
        path.write_bytes(whole[:length])
        assert f"{path}: byte " in triga.run("poisson", path, status=2).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "give a MESH file or --box N"),
        ("--box 0", "at least 1 cell per edge"),
        ("--box 100000", "too many"),
        ("--box 2 --dimension 4", "2 or 3 dimensions"),
        ("--box 2 -o u.csv", "must end in .vtu"),
        ("--box 2 --dirichlet top=1", "there is no group 'top'; the groups are 1 'xmin' (triangles), 2"),
        ("--box 2 --source xmin=1", "there is no group 'xmin' of tetrahedra"),
        ("--box 2 --source 1,5", "write decimals with a point"),
        ("--box 2 --source sin(t)", "--source: 'sin(t)' is not a formula"),
        ("--box 2 --dirichlet 1/x", "'1/x' has no finite value at (0, 0, 0)"),
        ("--box 2 --conductivity x-0.5", "must be positive"),
        ("--box 2 --method schwarz --subdomains 0", "--subdomains must be at least 1"),
    ],
)
def test_bad_flags_are_refused(triga, flags, message):
    assert message in triga.run("poisson", *flags.split(), status=2).stderr
