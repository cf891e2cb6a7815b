#include "apps/formats/mesh/simplex_mesh.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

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

/// Merges repeated elements, and drops those that have lost a node.
void compact_elements(SimplexMesh& mesh, int dimension) {
  auto& elements = mesh.elements.at(dimension);
  const std::size_t corners = dimension + 1;
  std::vector<std::int32_t> merged_index = find_first_listings(elements, corners, mesh.node_tags.size());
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

  for (MeshGroup& group : mesh.groups) {
    if (group.dimension != dimension) continue;
    for (std::int32_t& element : group.elements) element = merged_index[element];
    group.has_lost_elements |= std::erase(group.elements, -1) > 0;
    std::ranges::sort(group.elements);
    group.elements.erase(std::unique(group.elements.begin(), group.elements.end()), group.elements.end());
  }
}

void renumber(SimplexMesh& mesh, std::span<const std::int32_t> new_index) {
  for (auto& elements : mesh.elements) {
    for (std::int32_t& node : elements) node = new_index[node];
  }
  for (PeriodicLink& link : mesh.periodic_links) {
    for (NodePair& pair : link.nodes) {
      for (std::int32_t& node : pair) node = node < 0 ? -1 : new_index[node];
    }
  }
}

void drop_unused_nodes(SimplexMesh& mesh) {
  std::vector<std::int32_t> new_index(mesh.node_tags.size(), -1);
  for (const std::int32_t node : mesh.cells()) new_index[node] = 0;
  std::size_t kept = 0;
  for (std::size_t node = 0; node < new_index.size(); ++node) {
    if (new_index[node] < 0) continue;
    mesh.node_tags[kept] = mesh.node_tags[node];
    for (std::size_t axis = 0; axis < 3; ++axis) mesh.points[3 * kept + axis] = mesh.points[3 * node + axis];
    new_index[node] = static_cast<std::int32_t>(kept++);
  }
  mesh.node_tags.resize(kept);
  mesh.points.resize(3 * kept);
  renumber(mesh, new_index);
}

}  // namespace

std::vector<std::int32_t> find_masters(std::size_t nodes, std::span<const NodePair> pairs) {
  // Union-find, in which a node's parent is never after it.
  std::vector<std::int32_t> masters(nodes);
  std::iota(masters.begin(), masters.end(), 0);
  const auto root_of = [&](std::int32_t node) {
    while (masters[node] != node) node = masters[node] = masters[masters[node]];
    return node;
  };
  for (const auto& [first, second] : pairs) {
    if (std::min(first, second) < 0) continue;
    const auto [least, other] = std::minmax({root_of(first), root_of(second)});
    masters[other] = least;
  }
  for (std::int32_t& master : masters) master = masters[master];
  return masters;
}

std::vector<std::int32_t> find_periodic_masters(const SimplexMesh& mesh) {
  std::vector<NodePair> pairs;
  for (const PeriodicLink& link : mesh.periodic_links)
    pairs.insert(pairs.end(), link.nodes.begin(), link.nodes.end());
  return find_masters(mesh.node_tags.size(), pairs);
}

void compact(SimplexMesh& mesh) {
  drop_unused_nodes(mesh);
  for (int dimension = 0; dimension < std::ssize(mesh.elements); ++dimension)
    compact_elements(mesh, dimension);
}

void merge_nodes(SimplexMesh& mesh, std::span<const std::int32_t> masters) {
  renumber(mesh, masters);
  compact(mesh);
}

}  // namespace triga::formats
