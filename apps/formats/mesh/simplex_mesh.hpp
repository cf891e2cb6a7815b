#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace triga::formats {

/// By dimension.
inline constexpr std::array entity_names{"point", "curve", "surface", "volume"};

/// A physical group: elements of one dimension.
struct MeshGroup {
  int dimension = 0;
  int tag = 0;
  /// May be empty.
  std::string name;
  /// Ascending indices into the mesh's elements of that dimension.
  std::vector<std::int32_t> elements;
  /// Some more of its elements were dropped, because they have a node that is in no cell.
  bool has_lost_elements = false;
};

using NodePair = std::array<std::int32_t, 2>;

/// An entity that is the periodic image of another, its master.
struct PeriodicLink {
  int dimension = 0;
  int entity = 0;
  int master = 0;
  /// Each node and its master; -1 for one that is in no cell.
  std::vector<NodePair> nodes;
  /// The 4 x 4 affine map from the master, row by row, if the file gives it.
  std::vector<double> transform;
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
  std::vector<PeriodicLink> periodic_links;
  /// Some of the file's elements were of higher order or of other shapes, and were split into these.
  bool is_split = false;
  /// The file lists the entities of its model.
  bool has_model = false;
  /// For each dimension, a part that the file lists but has no elements in, such as "volume 2", or nothing.
  std::array<std::string, 4> unmeshed;

  /// The highest that has elements, which are the *cells*.
  [[nodiscard]] int dimension() const {
    int highest = 3;
    while (highest > 0 && elements.at(highest).empty()) --highest;
    return highest;
  }
  [[nodiscard]] const std::vector<std::int32_t>& cells() const { return elements.at(dimension()); }
};

/// For each of `nodes`, the least that a chain of `pairs` leads to. A pair with -1 leads nowhere.
std::vector<std::int32_t> find_masters(std::size_t nodes, std::span<const NodePair> pairs);
/// The same for the pairs of all periodic links.
std::vector<std::int32_t> find_periodic_masters(const SimplexMesh& mesh);

/// Drops the nodes of no cell, with the elements on them, and counts a repeated element once.
void compact(SimplexMesh& mesh);

/// Puts each node's master in its place, and compacts the mesh.
void merge_nodes(SimplexMesh& mesh, std::span<const std::int32_t> masters);

}  // namespace triga::formats
