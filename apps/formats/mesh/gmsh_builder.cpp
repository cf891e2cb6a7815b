#include "apps/formats/mesh/gmsh_builder.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>

namespace triga::formats {

bool MeshBuilder::add_node(std::int64_t tag, const std::array<double, 3>& point) {
  if (find_node(tag) >= 0) return false;
  const auto index = static_cast<std::int32_t>(mesh_.node_tags.size());
  if (tag - 1 != index) displaced_[tag] = index;
  mesh_.node_tags.push_back(tag);
  mesh_.points.insert(mesh_.points.end(), point.begin(), point.end());
  return true;
}

void MeshBuilder::classify_nodes(int dimension, int entity, std::int64_t count) {
  for (auto node = std::ssize(mesh_.node_tags) - count; node < std::ssize(mesh_.node_tags); ++node)
    inner_nodes_[{dimension, entity}].push_back(static_cast<std::int32_t>(node));
}

std::int32_t MeshBuilder::find_node(std::int64_t tag) const {
  if (tag > 0 && tag <= std::ssize(mesh_.node_tags) && mesh_.node_tags[tag - 1] == tag) {
    return static_cast<std::int32_t>(tag - 1);
  }
  const auto found = displaced_.find(tag);
  return found == displaced_.end() ? -1 : found->second;
}

void MeshBuilder::add_simplex(std::span<const std::int32_t> nodes, std::span<const int> groups) {
  const int dimension = static_cast<int>(nodes.size()) - 1;
  auto& elements = mesh_.elements.at(dimension);
  for (const int tag : groups) {
    groups_[{dimension, tag}].elements.push_back(static_cast<std::int32_t>(elements.size() / nodes.size()));
  }
  elements.insert(elements.end(), nodes.begin(), nodes.end());
}

void MeshBuilder::name_group(int dimension, int tag, std::string name) {
  groups_[{dimension, tag}].name = std::move(name);
}

void MeshBuilder::add_element(const ElementType& type, std::span<const std::int32_t> nodes,
                              std::span<const int> groups) {
  if (type.is_linear_simplex()) return add_simplex(nodes, groups);
  mesh_.is_split = true;
  if (!type.faces.empty()) {
    polytopes_.push_back({&type, {nodes.begin(), nodes.end()}, {groups.begin(), groups.end()}});
    return;
  }
  std::ranges::copy(nodes, std::back_inserter(lattices_[&type]));
  for (const Simplex& piece : split_lattice(type, nodes, mesh_.points))
    add_simplex(std::span(piece).first(type.dimension + 1), groups);
}

void MeshBuilder::split_polytopes() {
  if (polytopes_.empty()) return;
  const std::vector<std::int32_t> masters = find_periodic_masters(mesh_);
  int dimension = mesh_.dimension();
  for (const Polytope& polytope : polytopes_) dimension = std::max(dimension, polytope.type->dimension);
  for (const auto& [type, nodes, groups] : std::exchange(polytopes_, {})) {
    for (const Simplex& piece :
         split_polytope(*type, nodes, mesh_.points, masters, type->dimension == dimension))
      add_simplex(std::span(piece).first(type->dimension + 1), groups);
  }
}

std::map<MeshBuilder::Place, std::int32_t> MeshBuilder::find_places_between_linked_nodes() const {
  std::vector<bool> is_linked(mesh_.node_tags.size());
  for (const PeriodicLink& link : mesh_.periodic_links) {
    for (const auto& [node, master] : link.nodes) {
      if (std::min(node, master) >= 0) is_linked[node] = is_linked[master] = true;
    }
  }
  std::map<Place, std::int32_t> nodes_at;
  Place place;
  for (const auto& [type, nodes] : lattices_) {
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      const std::size_t first = at - at % type->nodes;
      place.clear();
      for (int corner = 0; corner <= type->dimension; ++corner) {
        if (const int weight = type->weights[at - first].at(corner); weight > 0)
          place.emplace_back(nodes[first + corner], weight);
      }
      if (place.size() < 2 || !std::ranges::all_of(place, [&](auto it) { return is_linked[it.first]; }))
        continue;
      std::ranges::sort(place);
      nodes_at[place] = nodes[at];
    }
  }
  return nodes_at;
}

void MeshBuilder::link_nodes_of_higher_order() {
  if (mesh_.periodic_links.empty()) return;
  const std::map<Place, std::int32_t> nodes_at = find_places_between_linked_nodes();
  if (nodes_at.empty()) return;
  for (PeriodicLink& link : mesh_.periodic_links) {
    std::map<std::int32_t, std::int32_t> masters;
    for (const auto& [node, master] : link.nodes) masters[node] = master;
    for (const auto& linked : masters) {
      for (auto at = nodes_at.lower_bound({{linked.first, 0}});
           at != nodes_at.end() && at->first.front().first == linked.first; ++at) {
        Place image = at->first;
        for (auto& [corner, weight] : image) corner = masters.contains(corner) ? masters.at(corner) : -1;
        std::ranges::sort(image);
        if (const auto found = nodes_at.find(image); found != nodes_at.end())
          link.nodes.push_back({at->second, found->second});
      }
    }
  }
}

SimplexMesh MeshBuilder::finish() && {
  match_unlisted_nodes(mesh_, inner_nodes_);
  link_nodes_of_higher_order();
  split_polytopes();
  for (auto& [key, group] : groups_) {
    std::tie(group.dimension, group.tag) = key;
    mesh_.groups.push_back(std::move(group));
  }
  compact(mesh_);
  return std::move(mesh_);
}

}  // namespace triga::formats
