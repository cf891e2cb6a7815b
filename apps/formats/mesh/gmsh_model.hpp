#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "apps/formats/mesh/gmsh_source.hpp"
#include "apps/formats/mesh/simplex_mesh.hpp"

namespace triga::formats {

/// The entities and partitions that a Gmsh file lists, and which of them it has elements in.
class GmshModel {
 public:
  /// The content of `$Entities` or `$PartitionedEntities`.
  void read_entities(GmshSource& source, bool are_partitioned);

  /// The tags of an entity's physical groups.
  [[nodiscard]] std::span<const int> groups_of(int dimension, int entity) const;
  void note_elements(int dimension, int entity);
  /// For format 2.2, in which each element names its own.
  void note_partition(int dimension, int partition);

  /// Sets what the mesh tells of its model.
  void describe(SimplexMesh& mesh) const;

 private:
  /// A dimension and a tag.
  using Key = std::pair<int, int>;

  struct Entity {
    std::vector<int> groups;
    /// For the part of an entity that is in some partitions.
    std::optional<Key> parent;
    std::vector<int> partitions;
  };

  void read_entity(GmshSource& source, int dimension, bool is_partitioned);

  std::map<Key, Entity> entities_;
  std::set<Key> meshed_;
  std::int64_t partitions_ = 0;
  std::set<Key> meshed_partitions_;
};

}  // namespace triga::formats
