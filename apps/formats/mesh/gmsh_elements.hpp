#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace triga::formats {

/// The nodes of a linear simplex; only the first `dimension + 1` count.
using Simplex = std::array<std::int32_t, 4>;

/// One of Gmsh's types of element, and how it is split into linear simplices.
struct ElementType {
  int dimension = 0;
  int nodes = 0;

  /// For a simplex of higher order: each node's barycentric coordinates, times the order.
  std::vector<std::array<int, 4>> weights;
  /// These nodes are a lattice, whose cells are simplices and octahedra. Each of an octahedron's three
  /// diagonals cuts it into four tetrahedra, whose first two nodes are that diagonal's.
  std::vector<Simplex> simplices;
  std::vector<std::array<std::array<Simplex, 4>, 3>> octahedra;

  /// For other shapes: the corners of each face, anticlockwise from outside. A quadrangle is its own face.
  std::vector<std::vector<int>> faces;

  [[nodiscard]] bool is_linear_simplex() const { return nodes == dimension + 1; }
};

/// Nothing for a type that cannot be split.
const ElementType* find_element_type(int number);
/// What such a type is, and how to mesh without it.
std::string refusal_of_element_type(int number);

/// Of a simplex of higher order. `points` has x, y and z of all nodes.
std::vector<Simplex> split_lattice(const ElementType& type, std::span<const std::int32_t> nodes,
                                   std::span<const double> points);

/// Of a quadrangle, hexahedron, prism or pyramid. Each quadrangle is cut at the node with the least of
/// `masters`, so that neighbours and periodic images agree (Dompierre et al., 8th Int. Meshing Roundtable,
/// 1999). One that `is_cell` is cut the other way where its shape needs that.
std::vector<Simplex> split_polytope(const ElementType& type, std::span<const std::int32_t> nodes,
                                    std::span<const double> points, std::span<const std::int32_t> masters,
                                    bool is_cell);

}  // namespace triga::formats
