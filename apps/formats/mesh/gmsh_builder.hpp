#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <utility>

#include "apps/formats/mesh/gmsh.hpp"

namespace triga::formats {

/// Collects nodes and elements under a file's tags, and numbers them from 0.
class MeshBuilder {
 public:
  /// Returns false if the tag is taken.
  bool add_node(std::int64_t tag, const std::array<double, 3>& point);
  /// The index of a node, or -1.
  [[nodiscard]] std::int32_t find_node(std::int64_t tag) const;
  /// `groups` are the tags of its physical groups.
  void add_element(std::span<const std::int32_t> nodes, std::span<const int> groups);
  void name_group(int dimension, int tag, std::string name);
  SimplexMesh finish() &&;

 private:
  void drop_unused_nodes();
  /// Merges repeated elements, and drops those that have lost a node.
  void compact(int dimension);

  SimplexMesh mesh_;
  /// Only for nodes whose tag is not their index plus one.
  std::unordered_map<std::int64_t, std::int32_t> displaced_;
  /// By dimension and tag.
  std::map<std::pair<int, int>, MeshGroup> groups_;
};

}  // namespace triga::formats
