#include "apps/sparse/numeric/plan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <queue>

#include "apps/dense/speeds.hpp"
#include "codelets/dense/gemm.hpp"
#include "runtime/balance/tile_size.hpp"
#include "runtime/support/partition.hpp"

namespace triga::sparse {
namespace {

constexpr Index never = std::numeric_limits<Index>::max();

/// How finely to cut the work.
struct Granularity {
  int workers = 1;
  /// Subtrees are split until there are about this many, but not below `least_cost`.
  int subtrees = 1;
  double least_cost = 0;
  /// A front is tiled from the first size on, and from the second if it is above the subtrees anyway.
  Index always_tiled = never;
  Index tiled_on_top = never;
  int least_tile = 0;
  int largest_tile = 0;
  bool has_accelerators = false;
};

/// The edge of the tiles whose product takes this rank's quickest worker about so long, in steps of 128.
int edge_for(Runtime& runtime, double seconds) {
  constexpr int timed_edge = 2048;
  constexpr int step = 128;
  const double timed = modelled_span(runtime, dense::like_a_product(dense::dgemm_codelet),
                                     dense::gemm_items(timed_edge, timed_edge, timed_edge), 1);
  return step * static_cast<int>(std::clamp(timed_edge * std::cbrt(seconds / timed) / step + 0.5, 1.0, 16.0));
}

Granularity choose_grain(const Executor& executor, double factor_bytes, bool may_tile) {
  if (executor.runtime() == nullptr) return {};
  const Resources resources = resources_of(*executor.runtime());
  // Shorter products would not hide their launch, and longer ones would keep the next pivots waiting.
  constexpr double shortest_seconds = 30e-6;
  constexpr double longest_seconds = 2e-3;
  struct Share {
    WorkerMix mix;
    std::int64_t tile_bytes, resident_bytes;
    int least_tile, largest_tile;
    bool has_accelerators;
  };
  // A task has three tiles, and may be joined by the next.
  std::int64_t tile_bytes = largest_tile_bytes(resources, 6);
  const Share mine{worker_mix(*executor.runtime()),
                   tile_bytes,
                   resources.resident_bytes,
                   edge_for(*executor.runtime(), shortest_seconds),
                   edge_for(*executor.runtime(), longest_seconds),
                   has_accelerators(*executor.runtime())};
  // BLAS loses speed on smaller tiles.
  int least_tile = executor.ranks() > 1 ? 128 : 384;
  // Only a worker far quicker than a core asks for more, and then it pays to tile fronts sooner.
  constexpr int usual_tile = 512;
  int largest_tile = usual_tile;
  WorkerMix all;
  double resident_bytes = 0;
  bool any_accelerator = false;
  for (const Share& share : executor.all_gather(std::vector{mine})) {
    least_tile = std::max(least_tile, share.least_tile);
    largest_tile = std::max(largest_tile, share.largest_tile);
    any_accelerator |= share.has_accelerators;
    resident_bytes += share.resident_bytes;
    all = {all.cores + share.mix.cores, all.gpus + share.mix.gpus};
    tile_bytes = std::min(tile_bytes, share.tile_bytes);
  }
  Granularity grain{.workers = std::max(executor.ranks(), all.cores + all.gpus),
                    .least_cost = 2e7,
                    .always_tiled = largest_tile > usual_tile ? 2 * usual_tile : 3 * usual_tile,
                    .tiled_on_top = 512,
                    .least_tile = least_tile,
                    .largest_tile = largest_tile,
                    .has_accelerators = any_accelerator};
  grain.subtrees = grain.workers > 1 ? 4 * grain.workers : 1;
  if (executor.ranks() > 1) {
    grain.least_cost = 1e5;
    grain.tiled_on_top = 192;
  }
  if (all.cores == 0) {
    // The user wants the devices to do the work, however small it is.
    grain.subtrees = std::max(grain.subtrees, 4);
    grain.least_cost = 0;
    grain.tiled_on_top = 0;
  }
  // Only tiles can go to disk.
  if (factor_bytes > resident_bytes / 2) grain.always_tiled = 192;
  const auto edge_of = [](std::int64_t bytes) { return std::clamp<int>(std::sqrt(bytes / 8.0), 2, 1 << 14); };
  if (resources.tile_bytes) {
    grain.least_tile = grain.largest_tile = edge_of(*resources.tile_bytes);
    grain.always_tiled = grain.largest_tile;
  }
  grain.largest_tile = std::min(grain.largest_tile, edge_of(tile_bytes));
  grain.least_tile = std::min(grain.least_tile, grain.largest_tile);
  if (!may_tile) grain.always_tiled = grain.tiled_on_top = never;
  return grain;
}

/// The arithmetic, the assembly and the fixed cost of a front.
double cost_of(const Problem& problem, Index front) {
  const double size = problem.tree.size(front);
  return flops_of_front(problem.method, size, problem.tree.pivots(front)) +
         (problem.is_symmetric() ? 50 : 100) * size * size + 2e4;
}

double bytes_of_factor(const Problem& problem, Index front) {
  return 8.0 * nonzeros_of_front(problem.method, problem.tree.size(front), problem.tree.pivots(front));
}

/// The factor's tiles, and the largest front beside two children that are as large.
double bytes_of_tiles(const Problem& problem, std::span<const Index> tiled) {
  double kept = 0;
  double widest = 0;
  for (const Index front : tiled) {
    kept += bytes_of_factor(problem, front);
    widest = std::max<double>(widest, problem.tree.size(front));
  }
  return kept + 3 * 8.0 * nonzeros_of_front(problem.method, widest, widest);
}

/// Marks the fronts above the subtrees, by splitting the costliest subtree again and again (Geist and Ng,
/// Int. J. Parallel Programming 18, 1989).
std::vector<bool> find_top(const AssemblyTree& tree, std::span<const double> costs, double limit,
                           const Granularity& grain) {
  std::vector<bool> is_top(tree.fronts());
  std::priority_queue<std::pair<double, Index>> subtrees;
  for (Index front = 0; front < tree.fronts(); ++front) {
    if (tree.parents[front] < 0 && costs[front] > limit) subtrees.emplace(costs[front], front);
  }
  // Splitting a long chain gains nothing.
  for (int splits = 0; splits < 8 * grain.subtrees && !subtrees.empty(); ++splits) {
    const Index front = subtrees.top().second;
    subtrees.pop();
    is_top[front] = true;
    for (const Index child : tree.children[front]) {
      if (costs[child] > limit) subtrees.emplace(costs[child], child);
    }
  }
  return is_top;
}

/// Subtrees go out by the speed of the ranks' cores, the costliest first, and tiles by that of all their
/// workers.
void assign_ranks(const Executor& executor, double flops, Plan& plan) {
  if (executor.ranks() == 1) {
    std::ranges::stable_sort(plan.waves[0], std::greater(), &Plan::Subtree::cost);
    return;
  }
  constexpr int turns_per_rank = 12;
  Runtime& runtime = *executor.runtime();
  const std::vector<double> modelled = modelled_speeds(runtime, dense::like_a_product(dense::dgemm_codelet));
  const std::vector<double> speeds = dense::checked_by_benchmark(runtime, modelled, flops);
  std::vector<double> core_speeds = modelled_speeds(runtime, dense::like_a_product(subtree_task));
  for (int rank = 0; rank < executor.ranks(); ++rank) core_speeds[rank] *= speeds[rank] / modelled[rank];
  ListScheduler subtrees(core_speeds);
  for (auto& wave : plan.waves) {
    std::ranges::stable_sort(wave, std::greater(), &Plan::Subtree::cost);
    for (Plan::Subtree& subtree : wave) subtree.rank = subtrees.assign(subtree.cost);
  }
  if (std::ranges::min(speeds) == std::ranges::max(speeds)) return;
  ListScheduler tiles(speeds);
  while (std::ssize(plan.tile_owners) < turns_per_rank * std::ssize(speeds))
    plan.tile_owners.push_back(tiles.assign(1));
}

}  // namespace

bool has_accelerators(const Runtime& runtime) {
  return worker_mix(runtime).accelerators > 0;
}

int Plan::tile_size(Index front_size) const {
  return std::clamp(static_cast<int>(front_size / (3 * std::sqrt(workers))), least_tile, largest_tile);
}

Plan make_plan(const Executor& executor, const Problem& problem, bool may_tile) {
  const AssemblyTree& tree = problem.tree;

  std::vector<double> costs(tree.fronts());
  double total = 0;
  double factor_bytes = 0;
  for (Index front = 0; front < tree.fronts(); ++front) {
    factor_bytes += bytes_of_factor(problem, front);
    costs[front] += cost_of(problem, front);
    (tree.parents[front] < 0 ? total : costs[tree.parents[front]]) += costs[front];
  }
  const Granularity grain = choose_grain(executor, factor_bytes, may_tile);
  const double limit = grain.subtrees == 1 ? 2 * total : std::max(grain.least_cost, total / grain.subtrees);
  const std::vector<bool> is_top = find_top(tree, costs, limit, grain);

  Plan plan{.waves = {{}},
            .has_accelerators = grain.has_accelerators,
            .workers = grain.workers,
            .least_tile = grain.least_tile,
            .largest_tile = grain.largest_tile};
  // A front's wave is known once its children's are. Tiled fronts come after all waves.
  std::vector<Index> wave_of(tree.fronts());
  for (Index front = 0; front < tree.fronts(); ++front) {
    Index& wave = wave_of[front];
    if (is_top[front]) wave = std::max(wave, 1);
    if (tree.size(front) >=
        (wave > 0 ? std::min(grain.tiled_on_top, grain.always_tiled) : grain.always_tiled))
      wave = never;
    if (const Index parent = tree.parents[front]; parent >= 0 && wave > 0)
      wave_of[parent] = std::max(wave_of[parent], wave == never ? never : wave + 1);
  }
  for (Index front = 0, first = 0; front < tree.fronts(); ++front) {
    const Index wave = wave_of[front];
    if (wave == never) {
      plan.tiled.push_back(front);
    } else if (wave > 0) {
      plan.waves.resize(std::max<std::size_t>(plan.waves.size(), wave + 1));
      plan.waves[wave].push_back({front, front + 1, 0, cost_of(problem, front)});
    } else if (tree.parents[front] >= 0 && wave_of[tree.parents[front]] == 0) {
      continue;
    } else if (auto& leaves = plan.waves[0]; !leaves.empty() && leaves.back().end == first &&
                                             leaves.back().cost + costs[front] <= limit / 2) {
      leaves.back().end = front + 1;
      leaves.back().cost += costs[front];
    } else {
      leaves.push_back({first, front + 1, 0, costs[front]});
    }
    first = front + 1;
  }
  plan.tile_bytes = static_cast<std::int64_t>(bytes_of_tiles(problem, plan.tiled) / executor.ranks());
  assign_ranks(executor, total, plan);
  return plan;
}

}  // namespace triga::sparse
