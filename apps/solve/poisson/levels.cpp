#include "apps/solve/poisson/levels.hpp"

#include <algorithm>
#include <utility>

namespace triga::solve::poisson {
namespace {

/// Visits the masters whose level is -1, breadth first from `seeds`, and gives each its distance plus
/// `first_level`. Returns them in that order.
std::vector<Index> spread(const Mesh& mesh, std::vector<Index> seeds, Index first_level,
                          std::vector<Index>& levels) {
  std::vector<Index> queue = std::move(seeds);
  for (const Index seed : queue) levels[seed] = first_level;
  for (std::size_t next = 0; next < queue.size(); ++next) {
    for (const Index cell : mesh.cells_around[queue[next]]) {
      for (const Index corner : mesh.cell(cell)) {
        const Index node = mesh.master(corner);
        if (levels[node] >= 0) continue;
        levels[node] = levels[queue[next]] + 1;
        queue.push_back(node);
      }
    }
  }
  return queue;
}

}  // namespace

std::vector<Index> find_levels(const Mesh& mesh) {
  std::vector<Index> levels(mesh.node_count(), -1);
  Index first_level = 0;
  for (Index node = 0; node < mesh.node_count(); ++node) {
    // A master comes before its images.
    levels[node] = levels[mesh.master(node)];
    if (levels[node] >= 0) continue;
    const std::vector<Index> part = spread(mesh, {node}, 0, levels);
    for (const Index member : part) levels[member] = -1;
    first_level = levels[spread(mesh, {part.back()}, first_level, levels).back()] + 1;
  }
  return levels;
}

std::optional<Index> find_unreached_node(const Mesh& mesh, std::vector<Index> seeds) {
  for (Index& seed : seeds) seed = mesh.master(seed);
  std::vector<Index> levels(mesh.node_count(), -1);
  spread(mesh, std::move(seeds), 0, levels);
  for (Index node = 0; node < mesh.node_count(); ++node) {
    if (levels[mesh.master(node)] < 0) return node;
  }
  return std::nullopt;
}

}  // namespace triga::solve::poisson
