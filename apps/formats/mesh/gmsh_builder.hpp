#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <utility>

#include "apps/formats/mesh/gmsh_elements.hpp"
#include "apps/formats/mesh/periodic_matching.hpp"
#include "apps/formats/mesh/simplex_mesh.hpp"

namespace triga::formats {

/// Collects nodes and elements under a file's tags, and numbers them from 0.
class MeshBuilder {
 public:
  /// Returns false if the tag is taken.
  bool add_node(std::int64_t tag, const std::array<double, 3>& point);
  /// Notes that the last `count` nodes lie inside an entity.
  void classify_nodes(int dimension, int entity, std::int64_t count);
  /// The index of a node, or -1.
  [[nodiscard]] std::int32_t find_node(std::int64_t tag) const;
  /// `groups` are the tags of its physical groups.
  void add_element(const ElementType& type, std::span<const std::int32_t> nodes, std::span<const int> groups);
  void name_group(int dimension, int tag, std::string name);
  void add_link(PeriodicLink link) { mesh_.periodic_links.push_back(std::move(link)); }
  SimplexMesh finish() &&;

 private:
  /// Where a node of higher order lies on an edge or a face: its corners, ascending, with their weights.
  using Place = std::vector<std::pair<std::int32_t, int>>;

  /// It waits for the periodic links, which decide how it is split.
  struct Polytope {
    const ElementType* type;
    std::vector<std::int32_t> nodes;
    std::vector<int> groups;
  };

  void add_simplex(std::span<const std::int32_t> nodes, std::span<const int> groups);
  void split_polytopes();
  /// Gmsh links only the corners of elements.
  void link_nodes_of_higher_order();
  [[nodiscard]] std::map<Place, std::int32_t> find_places_between_linked_nodes() const;

  SimplexMesh mesh_;
  /// Only for nodes whose tag is not their index plus one.
  std::unordered_map<std::int64_t, std::int32_t> displaced_;
  /// By dimension and tag.
  std::map<std::pair<int, int>, MeshGroup> groups_;
  EntityNodes inner_nodes_;
  std::vector<Polytope> polytopes_;
  /// The nodes of the simplices of higher order, one element after the other.
  std::map<const ElementType*, std::vector<std::int32_t>> lattices_;
};

}  // namespace triga::formats
