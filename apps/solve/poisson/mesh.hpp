#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "apps/formats/mesh/simplex_mesh.hpp"
#include "apps/solve/sparse_types.hpp"
#include "apps/sparse/analysis/graph.hpp"

namespace triga {
class Runtime;
}

namespace triga::solve::poisson {

using Point = std::array<double, 3>;

/// Triangles or tetrahedra, none of them flat. Every node belongs to one.
struct Mesh : formats::SimplexMesh {
  /// For messages.
  std::string name;
  /// For each node, the one that stands for all its periodic images. Empty if the mesh is not periodic.
  std::vector<Index> masters;
  /// The cells at each master or at any of its images, ascending.
  Lists<Index> cells_around;
  /// The nodes of each face that belongs to one cell alone, and has no periodic image or has one.
  std::vector<Index> boundary;
  std::vector<Index> periodic_faces;

  [[nodiscard]] Index master(Index node) const { return masters.empty() ? node : masters[node]; }
  [[nodiscard]] Index boundary_count() const { return static_cast<Index>(boundary.size() / dimension()); }
  [[nodiscard]] std::span<const Index> boundary_face(Index index) const {
    const std::size_t nodes = dimension();
    return std::span(boundary).subspan(nodes * index, nodes);
  }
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

/// Each settles what a file means that could mean two things.
struct MeshOptions {
  /// Parts that touch on matching faces are one body.
  bool merges_nodes = false;
  /// No flux passes between parts that touch but share no nodes, after any merging.
  bool keeps_cracks = false;
  /// The triangles are the domain, although they are the skin of a volume.
  bool is_surface = false;
  /// What the file lists without elements is no part of the domain.
  bool skips_unmeshed = false;
  /// Periodic links only copied the mesh, and say nothing of u.
  bool ignores_periodic = false;
};

/// From a Gmsh file. Throws `InputError`, also for one that could mean two things.
Mesh read_mesh(const std::filesystem::path& path, const MeshOptions& options = {});

/// The unit square or cube, with `cells_per_edge` squares or cubes along each edge, each cut into 2 triangles
/// or 6 tetrahedra. Its sides are the groups xmin, xmax, ymin and so on, with tags from 1. Throws
/// `Error` if it would not fit in memory with its matrix; see `require_memory`.
Mesh make_box(std::int64_t cells_per_edge, int dimension, const Runtime* runtime = nullptr);

Lists<Index> find_cells_around(const Mesh& mesh);

/// For messages.
std::string format_point(const Point& point);

}  // namespace triga::solve::poisson
