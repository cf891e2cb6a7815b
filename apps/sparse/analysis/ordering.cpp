#include "apps/sparse/analysis/ordering.hpp"

#include <amd.h>
#include <camd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <new>

#include "apps/sparse/analysis/separators.hpp"
#include "runtime/error.hpp"
#include "runtime/interruption.hpp"
#include "runtime/support/log.hpp"

namespace triga::sparse {
namespace {

constexpr Codelet dissect_task = core_task("solve_dissect");
/// Ordering an edge takes about as long as this many flops.
constexpr double flops_per_edge = 1e4;

/// The two sides of a part, and then its separator.
using Split = std::array<std::vector<Index>, 3>;

Split split(std::span<const Index> vertices, const Sides& sides) {
  Split parts;
  for (std::size_t index = 0; index < vertices.size(); ++index)
    parts.at(sides[index]).push_back(vertices[index]);
  return parts;
}

/// Cutting off a few vertices at a time would never end. Components come off all at once.
bool is_useful(const Sides& sides) {
  const auto [one, other, separator] = sizes_of(sides);
  return std::min(one, other) > 0 && (separator == 0 || std::max(one, other) < 0.95 * sides.size());
}

struct Dissection {
  const Graph& graph;
  bool by_levels = false;
  std::size_t leaf_size = 0;

  /// Gives no sides for a leaf.
  Sides separate(SubgraphCutter& cutter, std::span<const Index> vertices) const {
    throw_if_stopped();
    if (vertices.size() <= leaf_size) return {};
    const Graph part = cutter.induced(vertices);
    Sides sides = by_levels ? separate_by_levels(part) : Sides{};
    if (!is_useful(sides)) sides = separate_by_metis(part);
    return is_useful(sides) ? sides : Sides{};
  }

  void append_order(SubgraphCutter& cutter, std::span<const Index> vertices,
                    std::vector<Index>& order) const {
    Split parts;
    if (const Sides sides = separate(cutter, vertices); sides.empty()) {
      parts[in_separator] = order_by_degree(graph, cutter, vertices);
    } else {
      parts = split(vertices, sides);
      append_order(cutter, parts[0], order);
      append_order(cutter, parts[1], order);
    }
    order.insert(order.end(), parts[in_separator].begin(), parts[in_separator].end());
  }
};

/// A stretch of the final order, whose vertices may still have to be ordered among themselves.
struct Part {
  std::vector<Index> vertices;
  bool is_ordered = false;
  /// What its latest task came to.
  std::vector<Index> result;
};

/// Collective. Sets the result of each part that is not ordered to `work(part)`, in a task of its own.
template <class Work>
void work_on_parts(const Executor& executor, const Graph& graph, std::vector<Part>& parts, Work work) {
  std::vector<Executor::Job> jobs;
  std::vector<std::vector<Index>*> results;
  std::vector<int> owners;
  for (Part& part : parts) {
    if (part.is_ordered) continue;
    const double edges = 1.0 * graph.items.size() * part.vertices.size() / graph.size();
    owners.push_back(static_cast<int>(jobs.size()) % executor.ranks());
    results.push_back(&part.result);
    jobs.push_back({owners.back(), flops_per_edge * edges, [&] { part.result = work(part); }});
  }
  executor.run(dissect_task, std::move(jobs));
  // METIS draws on the process's random numbers, so ranks must not each work out their own answer.
  executor.share<Index>(results, owners);
}

/// Replaces each part by the three that its result cuts it into.
std::vector<Part> split_parts(std::vector<Part> parts) {
  std::vector<Part> finer;
  for (Part& part : parts) {
    if (part.is_ordered || part.result.empty()) {
      finer.push_back(std::move(part));
      continue;
    }
    auto [one, other, separator] = split(part.vertices, part.result);
    finer.insert(finer.end(), {{std::move(one)}, {std::move(other)}, {std::move(separator), true}});
  }
  return finer;
}

/// Follows level-set separators down one side to a small part, and asks whether METIS cuts that much better.
bool levels_do_well(const Graph& graph, std::vector<Index> vertices, Index side) {
  constexpr std::size_t sample_size = 3000;
  // Lattices come to about 1, and meshes of tetrahedra or hexahedra to 1.4 or more.
  constexpr double tolerated = 1.2;
  SubgraphCutter cutter(graph);
  while (true) {
    const Graph part = cutter.induced(vertices);
    const Sides sides = separate_by_levels(part);
    if (!std::isfinite(cost_of(sides))) return false;
    Split parts = split(vertices, sides);
    if (parts[in_separator].empty()) {
      vertices = std::move(parts[parts[0].size() >= parts[1].size() ? 0 : 1]);
    } else if (vertices.size() > sample_size) {
      vertices = std::move(parts.at(side));
    } else {
      const double ratio = cost_of(sides) / cost_of(separate_by_metis(part));
      log::debug("on a part of {} vertices, level sets cost {:.2f} times what METIS does", part.size(),
                 ratio);
      return ratio <= tolerated && vertices.size() > sample_size / 8;
    }
  }
}

/// Collective.
bool suits_levels(const Executor& executor, const Graph& graph, std::span<const Index> vertices) {
  std::vector<Part> trials(2, {{vertices.begin(), vertices.end()}});
  work_on_parts(executor, graph, trials, [&](const Part& part) {
    return std::vector<Index>{levels_do_well(graph, part.vertices, &part == trials.data() ? 0 : 1) ? 1 : 0};
  });
  return trials[0].result[0] == 1 && trials[1].result[0] == 1;
}

}  // namespace

std::vector<Index> order_by_degree(const Graph& graph, SubgraphCutter& cutter,
                                   std::span<const Index> vertices) {
  const bool is_whole = std::ssize(vertices) == graph.size();
  const Graph part = is_whole ? Graph{} : cutter.with_halo(vertices);
  const Graph& used = is_whole ? graph : part;
  if (used.items.empty()) return {vertices.begin(), vertices.end()};
  std::vector<Index> order(used.size());
  int status = AMD_OK;
  if (used.size() == std::ssize(vertices)) {
    status = amd_order(used.size(), used.starts.data(), used.items.data(), order.data(), nullptr, nullptr);
  } else {
    std::vector<Index> stages(vertices.size(), 0);
    stages.resize(used.size(), 1);
    status = camd_order(used.size(), used.starts.data(), used.items.data(), order.data(), nullptr, nullptr,
                        stages.data());
    std::erase_if(order, [&](Index vertex) { return stages[vertex] > 0; });
  }
  if (status == AMD_OUT_OF_MEMORY) throw std::bad_alloc();
  if (status < AMD_OK) throw Error("AMD could not order the graph");
  for (Index& vertex : order) vertex = vertices[vertex];
  return order;
}

std::vector<Index> order_by_dissection(const Executor& executor, const Graph& graph,
                                       std::span<const Index> vertices, bool may_use_levels) {
  if (vertices.empty()) return {};
  const bool by_levels = may_use_levels && suits_levels(executor, graph, vertices);
  // Below these sizes, another level of separators takes longer than it saves.
  const std::size_t leaf_size = by_levels ? 500 : std::clamp<std::size_t>(vertices.size() / 24, 200, 4000);
  const Dissection dissection{graph, by_levels, leaf_size};
  std::vector<Part> parts{{{vertices.begin(), vertices.end()}}};
  const int cores = executor.count_cores();
  for (int count = 1; cores > 1 && count < 4 * cores; count *= 2) {
    work_on_parts(executor, graph, parts, [&](const Part& part) {
      SubgraphCutter cutter(graph);
      return dissection.separate(cutter, part.vertices);
    });
    parts = split_parts(std::move(parts));
  }
  work_on_parts(executor, graph, parts, [&](const Part& part) {
    SubgraphCutter cutter(graph);
    std::vector<Index> order;
    dissection.append_order(cutter, part.vertices, order);
    return order;
  });
  std::vector<Index> order;
  for (const Part& part : parts) {
    const auto& ordered = part.is_ordered ? part.vertices : part.result;
    order.insert(order.end(), ordered.begin(), ordered.end());
  }
  return order;
}

}  // namespace triga::sparse
