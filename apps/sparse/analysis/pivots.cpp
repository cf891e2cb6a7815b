#include "apps/sparse/analysis/pivots.hpp"

#include <algorithm>
#include <cmath>

#include "apps/sparse/analysis/matching.hpp"

namespace triga::sparse {
namespace {

/// Scaled entries are at most about 1, so a diagonal entry of this size is a likely pivot.
constexpr double strong = 0.05;

bool has_strong_diagonal(const SparseMatrix& matrix, const Scaling& scaling) {
  const std::vector<double> diagonal = diagonal_of(matrix);
  for (Index row = 0; row < matrix.size; ++row) {
    if (std::abs(scaling.rows[row] * diagonal[row] * scaling.columns[row]) < strong) return false;
  }
  return true;
}

Pivots find_in_interior(const Interior& interior, Method method) {
  const SparseMatrix& matrix = interior.matrix();
  if (method == Method::cholesky) return {scale_by_diagonal(matrix)};
  const bool symmetric = method == Method::ldlt;
  if (std::ranges::count(diagonal_of(matrix), 0) == 0) {
    Scaling scaling = equilibrate(matrix, no_scaling(matrix.size), symmetric);
    if (has_strong_diagonal(matrix, scaling)) return {std::move(scaling)};
  }
  Matching matching = match(matrix, symmetric);
  if (matching.unmatched_row >= 0)
    interior.refuse("row", matching.unmatched_row, "is among rows whose entries lie in too few columns");
  if (has_strong_diagonal(matrix, matching.scaling)) return {std::move(matching.scaling)};
  if (!symmetric) return {std::move(matching.scaling), std::move(matching.columns)};
  std::vector<Index> partners = pair_up(matrix, matching, strong / 4);
  return {.scaling = std::move(matching.scaling), .partners = std::move(partners)};
}

/// The same in the numbers of the whole matrix. Schur unknowns are scaled so as not to outweigh any pivot.
Pivots in_whole(const SparseMatrix& whole, const Interior& interior, const Pivots& inner) {
  const auto& unknowns = interior.unknowns;
  Pivots all{{std::vector(whole.size, 0.0), std::vector(whole.size, 0.0)},
             identity(whole.size),
             std::vector<Index>(inner.partners.empty() ? 0 : whole.size, -1)};
  for (Index index = 0; index < std::ssize(unknowns); ++index) {
    const Index unknown = unknowns[index];
    all.scaling.rows[unknown] = inner.scaling.rows[index];
    all.scaling.columns[unknown] = inner.scaling.columns[index];
    if (!inner.column_of_row.empty()) all.column_of_row[unknown] = unknowns[inner.column_of_row[index]];
    if (!inner.partners.empty() && inner.partners[index] >= 0)
      all.partners[unknown] = unknowns[inner.partners[index]];
  }
  if (std::ssize(unknowns) == whole.size) return all;
  std::vector<double> in_row(whole.size);
  std::vector<double> in_column(whole.size);
  for (Index row = 0; row < whole.size; ++row) {
    for (std::int64_t at = whole.row_starts[row]; at < whole.row_starts[row + 1]; ++at) {
      const Index column = whole.columns[at];
      in_row[row] = std::max(in_row[row], std::abs(whole.values[at]) * all.scaling.columns[column]);
      in_column[column] = std::max(in_column[column], std::abs(whole.values[at]) * all.scaling.rows[row]);
    }
  }
  const auto inverse = [](double largest) { return largest > 0 ? power_of_two(-std::log2(largest)) : 1; };
  for (Index unknown = 0; unknown < whole.size; ++unknown) {
    if (all.scaling.rows[unknown] != 0) continue;
    all.scaling.rows[unknown] = inverse(in_row[unknown]);
    all.scaling.columns[unknown] = inverse(in_column[unknown]);
  }
  return all;
}

}  // namespace

Pivots find_pivots(const SparseMatrix& whole, const Interior& interior, Method method) {
  return in_whole(whole, interior, find_in_interior(interior, method));
}

}  // namespace triga::sparse
