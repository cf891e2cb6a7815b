#include "apps/sparse/analysis/analysis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "apps/sparse/analysis/ordering_choice.hpp"
#include "apps/sparse/analysis/pivots.hpp"
#include "runtime/support/log.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::sparse {
namespace {

void refuse_empty_lines(const Interior& interior) {
  const SparseMatrix& matrix = interior.matrix();
  std::vector<char> is_used(matrix.size);
  for (Index row = 0; row < matrix.size; ++row) {
    bool is_empty = true;
    for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at) {
      if (matrix.values[at] == 0) continue;
      is_used[matrix.columns[at]] = 1;
      is_empty = false;
    }
    if (is_empty) interior.refuse("row", row, "is all zeros");
  }
  if (const auto unused = std::ranges::find(is_used, 0); unused != is_used.end())
    interior.refuse("column", static_cast<Index>(unused - is_used.begin()), "is all zeros");
}

/// A row with a 1 x 1 or 2 x 2 principal minor that no positive definite matrix has, or -1.
Index row_against_cholesky(const SparseMatrix& matrix) {
  std::vector<double> roots = diagonal_of(matrix);
  for (Index row = 0; row < matrix.size; ++row) {
    if (roots[row] <= 0) return row;
    roots[row] = std::sqrt(roots[row]);
    for (std::int64_t at = matrix.row_starts[row]; matrix.columns[at] < row; ++at) {
      if (std::abs(matrix.values[at]) > 1.001 * roots[row] * roots[matrix.columns[at]]) return row;
    }
  }
  return -1;
}

/// Names an entry that differs from its mirror image, if only in the last digit.
[[noreturn]] void refuse_as_unsymmetric(const SparseMatrix& matrix, Method wanted) {
  const auto value_at = [&](Index i, Index j) {
    const auto end = matrix.columns.begin() + matrix.row_starts[i + 1];
    const auto found = std::lower_bound(matrix.columns.begin() + matrix.row_starts[i], end, j);
    return found != end && *found == j ? matrix.values[found - matrix.columns.begin()] : 0.0;
  };
  std::string cause;
  for (Index row = 0; row < matrix.size && cause.empty(); ++row) {
    for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1] && cause.empty(); ++at) {
      const Index other = matrix.columns[at];
      if (const double mirror = value_at(other, row); mirror != matrix.values[at])
        cause = fmt::format("({0}, {1}) is {2} and ({1}, {0}) is {3}", row + 1, other + 1, matrix.values[at],
                            mirror);
    }
  }
  throw InputError(fmt::format("{} needs a symmetric matrix, but entry {}; use lu", name_of(wanted), cause));
}

Method choose_method(const SparseMatrix& whole, const Interior& interior, Method wanted) {
  if (wanted == Method::lu) return wanted;
  if (!is_symmetric(whole)) {
    if (wanted == Method::automatic) return Method::lu;
    refuse_as_unsymmetric(whole, wanted);
  }
  if (wanted == Method::ldlt) return wanted;
  const Index row = row_against_cholesky(interior.matrix());
  if (row >= 0 && wanted == Method::cholesky) {
    throw NotPositiveDefinite(fmt::format("the matrix is not positive definite, as row {} shows; use ldlt",
                                          interior.unknowns[row] + 1));
  }
  return row < 0 ? Method::cholesky : Method::ldlt;
}

}  // namespace

std::uint64_t hash_of_pattern(const SparseMatrix& matrix) {
  std::uint64_t hash = 0;
  const auto mix = [&](std::uint64_t number) { hash = (hash + number + 1) * 0x9E3779B97F4A7C15ULL; };
  std::ranges::for_each(matrix.row_starts, mix);
  std::ranges::for_each(matrix.columns, mix);
  return hash;
}

void validate(const SparseMatrix& matrix, const Options& options) {
  validate(matrix);
  if (!(options.pivot_threshold > 0 && options.pivot_threshold <= 1))
    throw InputError(
        fmt::format("the pivot threshold must be above 0 and at most 1, not {}", options.pivot_threshold));
  if (!(options.tolerance > 0))
    throw InputError(fmt::format("the tolerance must be above 0, not {}", options.tolerance));
  if (options.refinement_steps < 0) throw InputError("the number of refinement steps cannot be negative");
  std::vector<bool> is_chosen(matrix.size);
  for (const Index unknown : options.schur_unknowns) {
    if (unknown < 0 || unknown >= matrix.size)
      throw InputError(fmt::format("a matrix of size {} has no unknown {}", matrix.size, unknown + 1LL));
    if (is_chosen[unknown]) throw InputError(fmt::format("unknown {} is chosen twice", unknown + 1));
    is_chosen[unknown] = true;
  }
}

Analysis make_analysis(const Executor& executor, const SparseMatrix& matrix, const Options& options) {
  const Stopwatch watch;
  const Interior interior(matrix, options.schur_unknowns);
  refuse_empty_lines(interior);
  Analysis analysis{.method = choose_method(matrix, interior, options.method),
                    .interior = interior.matrix().size,
                    .pattern = hash_of_pattern(matrix)};
  Pivots pivots = find_pivots(matrix, interior, analysis.method);
  analysis.scaling = std::move(pivots.scaling);
  const double matched = watch.seconds();

  if (analysis.method == Method::lu && options.schur_unknowns.empty())
    analysis.singletons = find_singletons(matrix, pivots.column_of_row);
  const std::vector<Index> column_places = inverse_of(pivots.column_of_row);
  const Graph graph = analysis.singletons.empty()
                          ? graph_of(matrix, column_places)
                          : graph_of(factored_part(matrix, analysis.singletons), column_places);
  const Orderer orderer{graph, pivots.partners, interior.unknowns, options.schur_unknowns};
  // Without its singletons a network's degrees can be as even as a mesh's, but a mesh keeps its diagonal.
  const bool is_network = !analysis.singletons.empty() && !std::ranges::is_sorted(pivots.column_of_row);
  const bool skips_amd = options.ordering == Ordering::automatic && !is_network && is_large_mesh(graph);
  const auto [ordering, columns] =
      choose_order(executor, orderer, skips_amd ? Ordering::dissection : options.ordering, analysis.method);
  analysis.ordering = ordering;
  const double ordered = watch.seconds();

  analysis.tree = assembly_tree(graph, columns, analysis.interior, pivots.partners, analysis.rows);
  analysis.columns = analysis.rows;
  for (Index& column : analysis.columns) column = pivots.column_of_row[column];
  for (Index unknown = 0; !pivots.partners.empty() && unknown < matrix.size; ++unknown) {
    analysis.pairs_with_next.push_back(unknown + 1 < matrix.size &&
                                       pivots.partners[analysis.rows[unknown]] == analysis.rows[unknown + 1]);
  }
  analysis.seconds = watch.seconds();
  log::debug("analysis: {:.4f} s to match and scale, {:.4f} s to order by {}, {:.4f} s for {} fronts",
             matched, ordered - matched, name_of(ordering), analysis.seconds - ordered,
             analysis.tree.fronts());
  return analysis;
}

}  // namespace triga::sparse
