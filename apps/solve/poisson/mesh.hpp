#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "apps/formats/mesh/gmsh.hpp"
#include "apps/solve/analysis/graph.hpp"

namespace triga::solve::poisson {

using Point = std::array<double, 3>;

/// Triangles or tetrahedra, none of them flat. Every node belongs to one.
struct Mesh : formats::SimplexMesh {
  /// For messages.
  std::string name;
  /// The cells at each node, ascending.
  Lists<Index> cells_around;
  /// The nodes of each face that belongs to one cell alone.
  std::vector<Index> boundary;

  [[nodiscard]] Index node_count() const { return static_cast<Index>(node_tags.size()); }
  [[nodiscard]] int corners() const { return dimension() + 1; }
  [[nodiscard]] Index cell_count() const { return static_cast<Index>(cells().size() / corners()); }
  [[nodiscard]] std::span<const Index> element(int of_dimension, Index index) const {
    const std::size_t nodes = of_dimension + 1;
    return std::span(elements.at(of_dimension)).subspan(nodes * index, nodes);
  }
  [[nodiscard]] std::span<const Index> cell(Index index) const { return element(dimension(), index); }
  [[nodiscard]] Point point(Index node) const {
    const std::size_t first = std::size_t{3} * node;
    return {points[first], points[first + 1], points[first + 2]};
  }
  [[nodiscard]] Point centre(std::span<const Index> nodes) const;
  /// The length, area or volume of the element with these nodes.
  [[nodiscard]] double measure(std::span<const Index> nodes) const;
  /// Whether every node has nearly the same coordinate on this axis.
  [[nodiscard]] bool is_flat_along(int axis) const;
};

/// From a Gmsh file. Throws `InputError`.
Mesh read_mesh(const std::filesystem::path& path);

/// The unit square or cube, with `cells_per_edge` squares or cubes along each edge, each cut into 2 triangles
/// or 6 tetrahedra. Its sides are the groups xmin, xmax, ymin and so on, with tags from 1. Throws
/// `InputError` if it would not fit in `memory` bytes with its matrix.
Mesh make_box(std::int64_t cells_per_edge, int dimension, std::int64_t memory);

Lists<Index> find_cells_around(const Mesh& mesh);

}  // namespace triga::solve::poisson
