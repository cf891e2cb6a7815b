#include "apps/sparse/analysis/separators.hpp"

#include <metis.h>

#include <algorithm>
#include <array>

#include <limits>
#include <new>
#include <type_traits>

#include "runtime/error.hpp"

namespace triga::sparse {
namespace {

static_assert(std::is_same_v<idx_t, Index>, "METIS must be built with 32-bit indices");

double cost_of(double one_side, double other_side, double separator) {
  if (one_side == 0 || other_side == 0) return std::numeric_limits<double>::infinity();
  return separator / (one_side * other_side);
}

/// The vertices that one can reach, by their distance from it.
struct Levels {
  explicit Levels(const Graph& graph) : level_of(graph.size(), -1), order(graph.size() + 1) {}

  /// Adds the component of `source`, whose levels follow those so far.
  void search(const Graph& graph, Index source) {
    Index reached = starts.back();
    order[reached++] = source;
    level_of[source] = count();
    while (starts.back() < reached) {
      const Index next_level = count() + 1;
      const Index end = reached;
      for (Index at = starts.back(); at < end; ++at) {
        for (const Index neighbour : graph[order[at]]) {
          // Without a branch, which would be mispredicted.
          const bool is_new = level_of[neighbour] < 0;
          order[reached] = neighbour;
          reached += is_new ? 1 : 0;
          level_of[neighbour] = is_new ? next_level : level_of[neighbour];
        }
      }
      starts.push_back(end);
    }
  }

  [[nodiscard]] Index count() const { return static_cast<Index>(starts.size()) - 1; }
  [[nodiscard]] Index farthest() const { return order[starts.back() - 1]; }

  std::vector<Index> level_of, order;
  std::vector<Index> starts{0};
};

/// Gives each component to the side that is lighter so far.
Sides separate_components(const Graph& graph) {
  Levels levels(graph);
  Sides sides(graph.size());
  std::array<Index, 2> sizes{};
  for (Index vertex = 0; vertex < graph.size(); ++vertex) {
    if (levels.level_of[vertex] >= 0) continue;
    const Index first = levels.starts.back();
    levels.search(graph, vertex);
    const Index side = sizes[1] < sizes[0] ? 1 : 0;
    for (Index at = first; at < levels.starts.back(); ++at) sides[levels.order[at]] = side;
    sizes.at(side) += levels.starts.back() - first;
  }
  return sides;
}

}  // namespace

std::array<double, 3> sizes_of(const Sides& sides) {
  const auto size = [&](Index side) { return static_cast<double>(std::ranges::count(sides, side)); };
  return {size(0), size(1), size(in_separator)};
}

double cost_of(const Sides& sides) {
  const auto [one, other, separator] = sizes_of(sides);
  return cost_of(one, other, separator);
}

Sides separate_by_levels(const Graph& graph) {
  constexpr int searches = 3;
  constexpr double least_share = 0.1;
  const Index size = graph.size();
  struct {
    double cost = std::numeric_limits<double>::infinity();
    std::vector<Index> level_of;
    Index level = 0;
  } best;
  std::vector<Index> from_sources(size, std::numeric_limits<Index>::max());
  Index source = 0;
  for (Index vertex = 0; vertex < size; ++vertex)
    source = graph[vertex].size() < graph[source].size() ? vertex : source;
  for (int search = 0; search < searches; ++search) {
    Levels levels(graph);
    levels.search(graph, source);
    if (levels.starts.back() < size) return separate_components(graph);
    for (Index vertex = 0; vertex < size; ++vertex)
      from_sources[vertex] = std::min(from_sources[vertex], levels.level_of[vertex]);
    source = static_cast<Index>(std::ranges::max_element(from_sources) - from_sources.begin());
    const double before = best.cost;
    for (Index level = 1; level + 1 < levels.count(); ++level) {
      const Index near = levels.starts[level];
      const Index far = size - levels.starts[level + 1];
      const double cost = cost_of(near, far, size - near - far);
      if (cost >= best.cost || std::min(near, far) < least_share * size) continue;
      best.cost = cost;
      best.level = level;
    }
    if (best.cost < before) best.level_of = std::move(levels.level_of);
  }
  Sides sides(size);
  for (Index vertex = 0; vertex < std::ssize(best.level_of); ++vertex) {
    const auto is_far = [&](Index other) { return best.level_of[other] > best.level; };
    sides[vertex] = is_far(vertex) ? 1 : 0;
    if (best.level_of[vertex] == best.level && std::ranges::any_of(graph[vertex], is_far))
      sides[vertex] = in_separator;
  }
  return sides;
}

Sides separate_by_metis(const Graph& graph) {
  if (graph.items.empty()) return separate_components(graph);
  std::array<idx_t, METIS_NOPTIONS> options{};
  METIS_SetDefaultOptions(options.data());
  idx_t size = graph.size();
  idx_t separator = 0;
  Sides sides(size);
  const int status = METIS_ComputeVertexSeparator(&size, const_cast<idx_t*>(graph.starts.data()),
                                                  const_cast<idx_t*>(graph.items.data()), nullptr,
                                                  options.data(), &separator, sides.data());
  if (status == METIS_ERROR_MEMORY) throw std::bad_alloc();
  if (status != METIS_OK) throw Error("METIS could not split the graph; try the ordering amd");
  return sides;
}

Index widest_level(const Graph& graph) {
  Levels first(graph);
  Levels second(graph);
  for (Index vertex = 0; vertex < graph.size(); ++vertex) {
    if (first.level_of[vertex] >= 0) continue;
    first.search(graph, vertex);
    second.search(graph, first.farthest());
  }
  Index widest = 0;
  for (Index level = 0; level < second.count(); ++level)
    widest = std::max(widest, second.starts[level + 1] - second.starts[level]);
  return widest;
}

}  // namespace triga::sparse
