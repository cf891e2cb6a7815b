"""Meshes in Gmsh's formats, a reader for .vtu files, and linear finite elements in plain NumPy."""

import itertools
import math
import struct
import xml.etree.ElementTree as ET
from dataclasses import dataclass, field

import numpy as np

ELEMENT_TYPES = {1: 15, 2: 1, 3: 2, 4: 4}
DIMENSIONS = {15: 0, 1: 1, 8: 1, 26: 1, 2: 2, 3: 2, 9: 2, 21: 2}


@dataclass
class Block:
    """Elements of one kind that are in the same groups."""

    nodes: np.ndarray
    groups: tuple = ()
    type: int | None = None

    @property
    def dimension(self):
        return DIMENSIONS.get(self.gmsh_type, 3)

    @property
    def gmsh_type(self):
        return self.type or ELEMENT_TYPES[self.nodes.shape[1]]


@dataclass
class Mesh:
    points: np.ndarray
    blocks: list
    names: dict
    tags: np.ndarray | None = None
    # Each periodic link's dimension, and its pairs of a node and its master.
    links: list = field(default_factory=list)

    def elements(self, dimension, group=None):
        chosen = (it for it in self.blocks if it.dimension == dimension and group in (None, *it.groups))
        return np.vstack([block.nodes for block in chosen])

    def write(self, path, version="4.1", binary=False, order="<"):
        def record(kinds, *numbers):
            if binary:
                return struct.pack(order + kinds, *numbers)
            return (" ".join(map(str, numbers)) + "\n").encode()

        def section(name, content):
            return f"${name}\n".encode() + content + b"\n" * binary + f"$End{name}\n".encode()

        tags = np.arange(1, len(self.points) + 1) if self.tags is None else self.tags
        names = "".join(f'{dimension} {tag} "{name}"\n' for (dimension, tag), name in self.names.items())
        sections = {
            "MeshFormat": f"{version} {int(binary)} 8\n".encode() + record("i", 1) * binary,
            "Comments": b"$Nodes\n",
            "PhysicalNames": f"{len(self.names)}\n{names}".encode(),
        } | (self._lists(record, tags, binary) if version == "2.2" else self._blocks(record, tags, version))
        if self.links:
            sections["Periodic"] = self._periodic(record, tags, version, binary)
        path.write_bytes(b"".join(itertools.starmap(section, sections.items())))
        return path

    def _lists(self, record, tags, binary):
        nodes = [record("iddd", tag, *point) for tag, point in zip(tags, self.points, strict=True)]
        elements = []
        for block in self.blocks:
            # An element is listed once for each of its groups.
            for group, corners in itertools.product(block.groups or [0], tags[block.nodes]):
                tag = len(elements) + 1
                start = (block.gmsh_type, 1, 2, tag) if binary else (tag, block.gmsh_type, 2)
                numbers = (*start, group, 1, *corners)
                elements.append(record("i" * len(numbers), *numbers))
        lists = {"Nodes": nodes, "Elements": elements}
        return {name: f"{len(items)}\n".encode() + b"".join(items) for name, items in lists.items()}

    def _periodic(self, record, tags, version, binary):
        matrix = np.eye(4).ravel()
        if version == "2.2" or (version, binary) == ("4.0", False):
            lines = [len(self.links)]
            for dimension, pairs in self.links:
                lines += [f"{dimension} 2 1", "Affine " + " ".join(map(str, matrix)), len(pairs)]
                lines += [f"{node} {master}" for node, master in tags[pairs]]
            return "".join(f"{line}\n" for line in lines).encode()
        tag, length = ("Q", 16) if version == "4.1" else ("i", -1)
        records = [record(tag, len(self.links))]
        for dimension, pairs in self.links:
            records += [record("iii", dimension, 2, 1), record("q" + "d" * 16, length, *matrix)]
            records += [record("Q", len(pairs)), *(record(2 * tag, *pair) for pair in tags[pairs])]
        return b"".join(records)

    def _blocks(self, record, tags, version):
        is_old = version == "4.0"

        def heading(block_count, count, *tag_range):
            return (
                record("QQ", block_count, count) if is_old else record("QQQQ", block_count, count, *tag_range)
            )

        def block_heading(dimension, entity, *rest):
            return record("iiiQ", *((entity, dimension) if is_old else (dimension, entity)), *rest)

        blocks = sorted(self.blocks, key=lambda block: block.dimension)
        count = sum(len(block.nodes) for block in blocks)
        entities = [record("QQQQ", *(sum(block.dimension == d for block in blocks) for d in range(4)))]
        elements = [heading(len(blocks), count, 1, count)]
        next_tag = itertools.count(1)
        for entity, block in enumerate(blocks, 1):
            box, bounds = ([0] * 6, [0]) if block.dimension else ([0] * (6 if is_old else 3), [])
            kinds = "i" + "d" * len(box) + "Q" + "i" * len(block.groups) + "Q" * len(bounds)
            entities.append(record(kinds, entity, *box, len(block.groups), *block.groups, *bounds))
            elements.append(block_heading(block.dimension, entity, block.gmsh_type, len(block.nodes)))
            kinds = ("i" if is_old else "Q") * (1 + block.nodes.shape[1])
            elements += [record(kinds, next(next_tag), *row) for row in tags[block.nodes]]
        nodes = [heading(1, len(tags), min(tags), max(tags))]
        nodes.append(block_heading(blocks[-1].dimension, len(blocks), 0, len(tags)))
        if is_old:
            nodes += [record("iddd", tag, *point) for tag, point in zip(tags, self.points, strict=True)]
        else:
            nodes += [*(record("Q", tag) for tag in tags), *(record("ddd", *point) for point in self.points)]
        return {"Entities": b"".join(entities), "Nodes": b"".join(nodes), "Elements": b"".join(elements)}


def crooked(cells_per_edge, dimension, seed=1):
    """The unit square or cube, with inner nodes moved at random but kept on the plane x = 1/2.

    Its groups are the sides "left" (1) and "right" (2), both as "both ends" (3), the cells "near" (1)
    and "far" (2) of that plane, and "all" (7).
    """
    shape = (cells_per_edge + 1,) * dimension
    places = np.indices(shape).reshape(dimension, -1).T
    strides = [shape[0] ** axis for axis in reversed(range(dimension))]
    origins = np.flatnonzero((places < cells_per_edge).all(axis=1))
    cells = np.vstack([origins[:, None] + np.cumsum([0, *path]) for path in itertools.permutations(strides)])
    faces = np.vstack([np.delete(cells, corner, axis=1) for corner in range(dimension + 1)])
    moves = np.random.default_rng(seed).uniform(-0.15, 0.15, places.shape) * (places % cells_per_edge != 0)
    moves[2 * places[:, 0] == cells_per_edge, 0] = 0
    points = np.pad((places + moves) / cells_per_edge, ((0, 0), (0, 3 - dimension)))
    near = points[cells, 0].mean(axis=1) < 0.5
    blocks = [Block(faces[(points[faces, 0] == x).all(axis=1)], (x + 1, 3)) for x in (0, 1)]
    blocks += [Block(cells[near], (7, 1)), Block(cells[~near], (7, 2))]
    names = {(dimension - 1, tag): name for tag, name in {1: "left", 2: "right", 3: "both ends"}.items()}
    names |= {(dimension, tag): name for tag, name in {1: "near", 2: "far", 7: "all"}.items()}
    return Mesh(points, blocks, names)


def measures(points, elements):
    edges = points[elements[:, 1:]] - points[elements[:, :1]]
    return np.sqrt(np.linalg.det(edges @ edges.mT)) / math.factorial(edges.shape[1])


def solve(points, cells, conductivity, source, fixed, faces, flux):
    """`fixed` has u where it is given, and NaN at other nodes. The coefficients are functions."""
    dimension = cells.shape[1] - 1
    stiffness, load = np.zeros((len(points),) * 2), np.zeros(len(points))
    for cell, size in zip(cells, measures(points, cells), strict=True):
        gradients = np.linalg.inv(np.column_stack([np.ones(len(cell)), points[cell, :dimension]]))[1:]
        centre = points[cell].mean(axis=0)
        stiffness[np.ix_(cell, cell)] += conductivity(*centre) * size * gradients.T @ gradients
        load[cell] += source(*centre) * size / len(cell)
    for face, size in zip(faces, measures(points, faces), strict=True):
        load[face] += flux(*points[face].mean(axis=0)) * size / len(face)
    free, u = np.isnan(fixed), np.nan_to_num(fixed)
    u[free] = np.linalg.solve(stiffness[np.ix_(free, free)], (load - stiffness @ u)[free])
    return u


def read_vtu(path):
    head, data = path.read_bytes().split(b'<AppendedData encoding="raw">\n_', 1)
    arrays = {}
    for array in ET.fromstring(head + b"</VTKFile>").iter("DataArray"):
        start = int(array.get("offset")) + 8
        (size,) = struct.unpack_from("<Q", data, start - 8)
        arrays[array.get("Name")] = np.frombuffer(data[start : start + size], array.get("type").lower())
    arrays["Points"] = arrays["Points"].reshape(-1, 3)
    arrays["connectivity"] = arrays["connectivity"].reshape(len(arrays["types"]), -1)
    return arrays
