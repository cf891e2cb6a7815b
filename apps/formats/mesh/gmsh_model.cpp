#include "apps/formats/mesh/gmsh_model.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apps/formats/text/text.hpp"

namespace triga::formats {
namespace {

/// A count and that many tags.
std::vector<int> read_tags(GmshSource& source) {
  std::vector<int> tags;
  for (auto left = source.size("a number of tags"); left > 0; --left) tags.push_back(source.unsigned_tag());
  return tags;
}

}  // namespace

void GmshModel::read_entities(GmshSource& source, bool are_partitioned) {
  if (are_partitioned) {
    partitions_ = source.size("the number of partitions");
    for (auto left = source.size("the number of ghost entities"); left > 0; --left) {
      source.integer("a ghost entity's tag");
      source.integer("its partition");
    }
  }
  std::array<std::int64_t, 4> counts{};
  for (auto& count : counts) count = source.size("a number of entities");
  for (int dimension = 0; dimension < 4; ++dimension) {
    for (auto left = counts.at(dimension); left > 0; --left) read_entity(source, dimension, are_partitioned);
  }
}

void GmshModel::read_entity(GmshSource& source, int dimension, bool is_partitioned) {
  Entity& entity = entities_[{dimension, source.integer("an entity's tag")}];
  if (is_partitioned) {
    entity.parent = Key{source.integer("its parent's dimension"), source.integer("its parent's tag")};
    entity.partitions = read_tags(source);
  }
  const bool has_box = dimension > 0 || source.version == GmshVersion::v4_0;
  for (int left = has_box ? 6 : 3; left > 0; --left) source.real("a coordinate");
  entity.groups = read_tags(source);
  // A cut between partitions carries the groups of what it cuts, but is no part of them.
  if (entity.parent && entity.parent->first != dimension) entity.groups.clear();
  if (dimension > 0) read_tags(source);
  source.end_record();
}

std::span<const int> GmshModel::groups_of(int dimension, int entity) const {
  const auto found = entities_.find({dimension, entity});
  return found == entities_.end() ? std::span<const int>() : found->second.groups;
}

void GmshModel::note_elements(int dimension, int entity) {
  if (!meshed_.insert({dimension, entity}).second) return;
  const auto found = entities_.find({dimension, entity});
  if (found == entities_.end()) return;
  const auto& [groups, parent, partitions] = found->second;
  if (parent && parent->first == dimension) meshed_.insert(*parent);
  for (const int partition : partitions) meshed_partitions_.insert({dimension, partition});
}

void GmshModel::note_partition(int dimension, int partition) {
  meshed_partitions_.insert({dimension, partition});
  // Gmsh names no partition unless there are several.
  partitions_ = std::max<std::int64_t>({partitions_, partition, 2});
}

void GmshModel::describe(SimplexMesh& mesh) const {
  mesh.has_model = !entities_.empty();
  const auto note = [&](int dimension, const std::string& part) {
    if (mesh.unmeshed.at(dimension).empty()) mesh.unmeshed.at(dimension) = part;
  };
  int partition = 1;
  while (meshed_partitions_.contains({mesh.dimension(), partition})) ++partition;
  if (partition <= partitions_) note(mesh.dimension(), fmt::format("partition {}", partition));
  for (const auto& [key, entity] : entities_) {
    // Gmsh meshes a compound on a surface that it adds with this offset, and gives the parts the elements.
    constexpr int compound_offset = 100000;
    const bool is_compound = key.second > compound_offset && entity.groups.empty() &&
                             entities_.contains({key.first, key.second - compound_offset});
    if (!entity.parent && !is_compound && !meshed_.contains(key))
      note(key.first, fmt::format("{} {}", entity_names.at(key.first), key.second));
  }
  for (const MeshGroup& group : mesh.groups) {
    if (group.dimension > mesh.dimension())
      note(group.dimension, fmt::format("the {} {}", entity_names.at(group.dimension), quote(group.name)));
  }
}

}  // namespace triga::formats
