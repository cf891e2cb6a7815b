#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace triga::formats {

/// A physical group: elements of one dimension.
struct MeshGroup {
  int dimension = 0;
  int tag = 0;
  /// May be empty.
  std::string name;
  /// Ascending indices into the mesh's elements of that dimension.
  std::vector<std::int32_t> elements;
};

/// Points, lines, triangles and tetrahedra.
struct SimplexMesh {
  /// x, y and z of each node.
  std::vector<double> points;
  /// What the file calls each node.
  std::vector<std::int64_t> node_tags;
  /// For each dimension, the `dimension + 1` nodes of each element, as indices from 0.
  std::array<std::vector<std::int32_t>, 4> elements;
  std::vector<MeshGroup> groups;

  /// The highest that has elements, which are the *cells*.
  [[nodiscard]] int dimension() const {
    int highest = 3;
    while (highest > 0 && elements.at(highest).empty()) --highest;
    return highest;
  }
  [[nodiscard]] const std::vector<std::int32_t>& cells() const { return elements.at(dimension()); }
};

/// Reads Gmsh's formats 2.2 and 4.1, in text or binary, compressed or not. Nodes keep the file's order. Those
/// of no cell are dropped, with the elements on them. An element that is listed again, as format 2.2 does for
/// each of its groups, counts once. Throws `InputError` with the line or byte, also for elements of any other
/// kind.
SimplexMesh read_gmsh(const std::filesystem::path& path);

}  // namespace triga::formats
