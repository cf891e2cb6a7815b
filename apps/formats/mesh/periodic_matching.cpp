#include "apps/formats/mesh/periodic_matching.hpp"

#include <algorithm>

#include "apps/formats/mesh/vector3.hpp"

namespace triga::formats {
namespace {

using Vector = Vector3<double>;

Vector transformed(const std::vector<double>& matrix, const Vector& point) {
  const auto row = [&](int first) {
    return dot(Vector{matrix[first], matrix[first + 1], matrix[first + 2]}, point) + matrix[first + 3];
  };
  return {row(0), row(4), row(8)};
}

/// Each of `targets` that the link's transform takes one of `sources` to, with that source.
std::vector<NodePair> pair_by_place(const SimplexMesh& mesh, const PeriodicLink& link,
                                    std::vector<std::int32_t> targets,
                                    std::span<const std::int32_t> sources) {
  const auto place = [&](std::int32_t node) { return Vector::of_node(mesh.points, node); };
  // Few nodes of a lattice are level with each other in this direction.
  constexpr Vector slant{0.7548776662, 0.5698402910, 0.3247179572};
  const auto level = [&](std::int32_t node) { return dot(slant, place(node)); };
  double tolerance = 0;
  for (const std::int32_t node : targets)
    tolerance = std::max(tolerance, length(place(node) - place(targets[0])));
  tolerance *= 1e-7;
  std::ranges::sort(targets, {}, level);
  std::vector<NodePair> pairs;
  for (const std::int32_t source : sources) {
    const Vector image = transformed(link.transform, place(source));
    auto target = std::ranges::lower_bound(targets, dot(slant, image) - 2 * tolerance, {}, level);
    for (; target != targets.end() && level(*target) <= dot(slant, image) + 2 * tolerance; ++target) {
      if (!(length(place(*target) - image) <= tolerance)) continue;
      pairs.push_back({*target, source});
      break;
    }
  }
  return pairs;
}

/// Of the links of lower dimension, among which is the rim of both entities.
std::vector<std::int32_t> nodes_linked_below(const SimplexMesh& mesh, int dimension) {
  std::vector<std::int32_t> nodes;
  for (const PeriodicLink& link : mesh.periodic_links) {
    if (link.dimension >= dimension) continue;
    for (const NodePair& pair : link.nodes) nodes.insert(nodes.end(), pair.begin(), pair.end());
  }
  std::erase(nodes, -1);
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

}  // namespace

void match_unlisted_nodes(SimplexMesh& mesh, const EntityNodes& inner_nodes) {
  constexpr std::size_t matrix_size = 16;
  std::ranges::stable_sort(mesh.periodic_links, {}, &PeriodicLink::dimension);
  for (PeriodicLink& link : mesh.periodic_links) {
    if (!link.nodes.empty() || link.transform.size() != matrix_size) continue;
    const auto inner = inner_nodes.find({link.dimension, link.entity});
    const auto inner_masters = inner_nodes.find({link.dimension, link.master});
    if (inner == inner_nodes.end() || inner_masters == inner_nodes.end()) continue;
    const std::vector<std::int32_t> rim = nodes_linked_below(mesh, link.dimension);
    std::vector<std::int32_t> targets = inner->second;
    targets.insert(targets.end(), rim.begin(), rim.end());
    std::vector<NodePair> pairs = pair_by_place(mesh, link, targets, inner_masters->second);
    if (pairs.size() != inner->second.size()) continue;
    const std::vector<std::int32_t> masters = find_periodic_masters(mesh);
    for (const NodePair& pair : pair_by_place(mesh, link, rim, rim)) {
      if (masters[pair[0]] == masters[pair[1]]) pairs.push_back(pair);
    }
    link.nodes = std::move(pairs);
  }
}

}  // namespace triga::formats
