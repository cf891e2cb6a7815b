#include "apps/solve/decomposition/scaled_system.hpp"

#include <algorithm>
#include <cmath>

#include "apps/solve/factorisation.hpp"
#include "apps/sparse/analysis/graph.hpp"
#include "apps/sparse/analysis/matching.hpp"

namespace triga::solve::decomposition {
namespace {

/// The direct solver's analysis names the row or column.
[[noreturn]] void refuse(const SparseMatrix& matrix) {
  analyse(matrix);
  throw SingularMatrix("the matrix is singular whatever its values");
}

bool has_empty_line(const SparseMatrix& matrix) {
  std::vector<bool> has_column(matrix.size);
  for (const Index column : matrix.columns) has_column[column] = true;
  return std::ranges::count(has_column, false) > 0 ||
         std::ranges::adjacent_find(matrix.row_starts) != matrix.row_starts.end();
}

}  // namespace

ScaledSystem::ScaledSystem(const SparseMatrix& original) : rows(identity(original.size)) {
  const std::vector<double> diagonal = diagonal_of(original);
  const auto has_first_sign = [&](double value) { return std::copysign(1.0, diagonal[0]) * value > 0; };
  if (std::ranges::all_of(diagonal, has_first_sign) && is_symmetric(original)) {
    Scaling unit_diagonal;
    for (const double value : diagonal) unit_diagonal.rows.push_back(1 / std::sqrt(std::abs(value)));
    unit_diagonal.columns = unit_diagonal.rows;
    adopt(original, std::move(unit_diagonal));
    seems_definite = std::ranges::all_of(matrix.values, [](double value) { return std::abs(value) < 1.001; });
    if (seems_definite) return;
  }

  // A matching's scales can drift by powers of ten across a mesh, so it is the last resort.
  adopt(original, equilibrate(original, no_scaling(original.size), false));
  constexpr double strong = 0.05;
  if (std::ranges::min(diagonal_of(matrix)) >= strong) return;
  if (has_empty_line(matrix)) refuse(original);
  Matching matching = match(original, false);
  if (matching.unmatched_row >= 0) refuse(original);
  rows = inverse_of(matching.columns);
  is_reordered = !std::ranges::is_sorted(rows);
  adopt(original, std::move(matching.scaling));
}

void ScaledSystem::adopt(const SparseMatrix& original, Scaling scaling) {
  row_scales.clear();
  for (const Index row : rows) row_scales.push_back(scaling.rows[row]);
  column_scales = std::move(scaling.columns);
  matrix = transform(original);
  const std::vector<double> diagonal = diagonal_of(matrix);
  for (Index row = 0; row < matrix.size; ++row) {
    if (diagonal[row] >= 0) continue;
    row_scales[row] *= -1;
    for (auto entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; ++entry)
      matrix.values[entry] *= -1;
  }
}

SparseMatrix ScaledSystem::transform(const SparseMatrix& other) const {
  SparseMatrix result{.size = other.size};
  result.columns.reserve(other.columns.size());
  result.values.reserve(other.values.size());
  for (Index row = 0; row < other.size; ++row) {
    for (auto entry = other.row_starts[rows[row]]; entry < other.row_starts[rows[row] + 1]; ++entry) {
      if (other.values[entry] == 0) continue;
      // In this order a symmetric matrix stays exactly so.
      const long double scale =
          static_cast<long double>(row_scales[row]) * column_scales[other.columns[entry]];
      result.columns.push_back(other.columns[entry]);
      result.values.push_back(static_cast<double>(scale * other.values[entry]));
    }
    result.row_starts.push_back(std::ssize(result.values));
  }
  return result;
}

}  // namespace triga::solve::decomposition
