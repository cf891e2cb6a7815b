#include "apps/solve/rehearse.hpp"

#include <algorithm>
#include <ranges>

#include "apps/sparse/numeric/factor.hpp"

namespace triga::solve {
namespace {

/// What a rank's subtrees add to the peak of its tiles.
std::int64_t bytes_of_subtrees(const Problem& problem, const Plan& plan, int rank, std::int64_t cores) {
  constexpr std::int64_t number_bytes = sizeof(double);
  /// In the tree, and in the factor's own numbers.
  constexpr std::int64_t border_bytes = 2 * sizeof(Index);
  constexpr std::int64_t blas_buffer_bytes = 4 << 20;
  const AssemblyTree& tree = problem.tree;
  std::int64_t kept = 0;
  std::int64_t waiting = 0;
  std::int64_t largest_contribution = 0;
  std::int64_t tasks = 0;
  for (const Plan::Subtree& subtree : plan.waves | std::views::join) {
    if (subtree.rank != rank) continue;
    ++tasks;
    for (Index front = subtree.first; front < subtree.end; ++front) {
      const std::int64_t border = tree.border_size(front);
      const std::int64_t contribution = number_bytes * border * border;
      kept += number_bytes * stored_numbers(problem.method, tree.size(front), tree.pivots(front)) +
              border_bytes * border;
      largest_contribution = std::max(largest_contribution, contribution);
      if (std::ranges::binary_search(plan.tiled, tree.parents[front])) waiting += contribution;
    }
  }
  // As measured, tiles reuse about half of the memory of the contributions that they take in.
  return kept + waiting / 2 + std::min(cores, tasks) * (largest_contribution + blas_buffer_bytes);
}

}  // namespace

Rehearsed rehearse(Runtime& runtime, const SparseMatrix& matrix, const Options& options) {
  /// The matrix, its scaled copy, and the graph of the analysis.
  constexpr std::int64_t bytes_per_entry = 40;
  /// The permutations, the scaling, and the vectors of one solve.
  constexpr std::int64_t bytes_per_unknown = 48;
  const auto analysis = analyse(matrix, options);
  const Executor executor(&runtime);
  const Problem problem(matrix, *analysis, analysis->scaling, analysis->method, {});
  const Plan plan =
      make_plan(executor, problem, analysis->method == Method::cholesky || options.schur_unknowns.empty());
  const Factor factor = make_factor(executor, problem, plan);

  return {{.method = analysis->method,
           .ordering = analysis->ordering,
           .factor_nonzeros = factor.statistics.nonzeros,
           .flops = factor.statistics.flops,
           .fronts = analysis->tree.fronts(),
           .largest_front = factor.statistics.largest_front,
           .analyse_seconds = analysis->seconds},
          matrix.entries() * bytes_per_entry + matrix.size * bytes_per_unknown +
              bytes_of_subtrees(problem, plan, executor.rank(), worker_mix(runtime).cores)};
}

}  // namespace triga::solve
