#include "apps/formats/mesh/gmsh_builder.hpp"

#include <algorithm>

namespace triga::formats {
namespace {

/// For each element, the first with the same nodes in any order; -1 if it has lost a node.
std::vector<std::int32_t> find_first_listings(std::span<const std::int32_t> elements, std::size_t corners,
                                              std::size_t nodes) {
  const auto nodes_of = [&](std::int32_t element) { return elements.subspan(corners * element, corners); };
  // Elements are chained by their least node, so that only a few are sorted at a time.
  std::vector<std::int32_t> chain_of_node(nodes, -1);
  std::vector<std::int32_t> links(elements.size() / corners, -1);
  for (std::int32_t element = 0; element < std::ssize(links); ++element) {
    if (const std::int32_t least = std::ranges::min(nodes_of(element)); least >= 0)
      links[element] = std::exchange(chain_of_node[least], element);
  }
  std::vector<std::pair<std::array<std::int32_t, 4>, std::int32_t>> chained;
  for (std::int32_t element : chain_of_node) {
    for (chained.clear(); element >= 0; element = links[element]) {
      auto& key = chained.emplace_back(std::array<std::int32_t, 4>{}, element).first;
      std::ranges::copy(nodes_of(element), key.begin());
      std::ranges::sort(key);
    }
    std::ranges::sort(chained);
    for (std::size_t at = 0, first = 0; at < chained.size(); ++at) {
      if (chained[at].first != chained[first].first) first = at;
      links[chained[at].second] = chained[first].second;
    }
  }
  return links;
}

}  // namespace

bool MeshBuilder::add_node(std::int64_t tag, const std::array<double, 3>& point) {
  if (find_node(tag) >= 0) return false;
  const auto index = static_cast<std::int32_t>(mesh_.node_tags.size());
  if (tag - 1 != index) displaced_[tag] = index;
  mesh_.node_tags.push_back(tag);
  mesh_.points.insert(mesh_.points.end(), point.begin(), point.end());
  return true;
}

std::int32_t MeshBuilder::find_node(std::int64_t tag) const {
  if (tag > 0 && tag <= std::ssize(mesh_.node_tags) && mesh_.node_tags[tag - 1] == tag) {
    return static_cast<std::int32_t>(tag - 1);
  }
  const auto found = displaced_.find(tag);
  return found == displaced_.end() ? -1 : found->second;
}

void MeshBuilder::add_element(std::span<const std::int32_t> nodes, std::span<const int> groups) {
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

void MeshBuilder::compact(int dimension) {
  auto& elements = mesh_.elements.at(dimension);
  const std::size_t corners = dimension + 1;
  std::vector<std::int32_t> merged_index = find_first_listings(elements, corners, mesh_.node_tags.size());
  std::int32_t kept = 0;
  for (std::size_t element = 0; element < merged_index.size(); ++element) {
    std::int32_t& index = merged_index[element];
    if (index < 0) continue;
    if (std::cmp_less(index, element)) {
      index = merged_index[index];
      continue;
    }
    for (std::size_t corner = 0; corner < corners; ++corner)
      elements[corners * kept + corner] = elements[corners * element + corner];
    index = kept++;
  }
  elements.resize(corners * kept);

  for (auto& [key, group] : groups_) {
    if (key.first != dimension) continue;
    for (std::int32_t& element : group.elements) element = merged_index[element];
    std::erase(group.elements, -1);
    std::ranges::sort(group.elements);
    group.elements.erase(std::unique(group.elements.begin(), group.elements.end()), group.elements.end());
  }
}

void MeshBuilder::drop_unused_nodes() {
  std::vector<std::int32_t> new_index(mesh_.node_tags.size(), -1);
  for (const std::int32_t node : mesh_.cells()) new_index[node] = 0;
  std::size_t kept = 0;
  for (std::size_t node = 0; node < new_index.size(); ++node) {
    if (new_index[node] < 0) continue;
    mesh_.node_tags[kept] = mesh_.node_tags[node];
    for (std::size_t axis = 0; axis < 3; ++axis)
      mesh_.points[3 * kept + axis] = mesh_.points[3 * node + axis];
    new_index[node] = static_cast<std::int32_t>(kept++);
  }
  mesh_.node_tags.resize(kept);
  mesh_.points.resize(3 * kept);
  for (auto& elements : mesh_.elements) {
    for (std::int32_t& node : elements) node = new_index[node];
  }
}

SimplexMesh MeshBuilder::finish() && {
  drop_unused_nodes();
  for (int dimension = 0; dimension < std::ssize(mesh_.elements); ++dimension) compact(dimension);
  for (auto& [key, group] : groups_) {
    std::tie(group.dimension, group.tag) = key;
    mesh_.groups.push_back(std::move(group));
  }
  return std::move(mesh_);
}

}  // namespace triga::formats
