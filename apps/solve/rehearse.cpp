#include "apps/solve/rehearse.hpp"

#include "apps/solve/numeric/factor.hpp"

namespace triga::solve {

Rehearsed rehearse(Runtime& runtime, const SparseMatrix& matrix, const Options& options) {
  /// The matrix, its scaled copy, and the graph of the analysis.
  constexpr std::int64_t bytes_per_entry = 40;
  const auto analysis = analyse(matrix, options);
  const Crew crew(&runtime);
  const Problem problem(matrix, *analysis, analysis->scaling, analysis->method, {});
  const Plan plan =
      make_plan(crew, problem, analysis->method == Method::cholesky || options.schur_unknowns.empty());
  const Factor factor = make_factor(crew, problem, plan);

  Rehearsed rehearsed{{.method = analysis->method,
                       .ordering = analysis->ordering,
                       .factor_nonzeros = factor.tally.nonzeros,
                       .flops = factor.tally.flops,
                       .fronts = analysis->tree.fronts(),
                       .largest_front = factor.tally.largest_front,
                       .analyse_seconds = analysis->seconds},
                      matrix.entries() * bytes_per_entry};
  for (const auto& wave : plan.waves) {
    for (const Plan::Subtree& subtree : wave) {
      if (subtree.rank == crew.rank())
        rehearsed.host_bytes += std::int64_t{sizeof(double)} *
                                outline_subtree(problem, subtree.first, subtree.end).tally.nonzeros;
    }
  }
  return rehearsed;
}

}  // namespace triga::solve
