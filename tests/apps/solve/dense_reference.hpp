#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "apps/solve/sparse_types.hpp"

/// Answers that owe nothing to the solver.
namespace triga::solve::reference {

using Dense = std::vector<std::vector<long double>>;

inline Dense dense_of(const SparseMatrix& matrix, bool transposed = false) {
  Dense dense(matrix.size, std::vector<long double>(matrix.size));
  for (Index row = 0; row < matrix.size; ++row) {
    for (auto at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at)
      (transposed ? dense[matrix.columns[at]][row] : dense[row][matrix.columns[at]]) = matrix.values[at];
  }
  return dense;
}

/// In the infinity norm, for the worst of the vectors.
inline double backward_error(const SparseMatrix& matrix, std::span<const double> x,
                             std::span<const double> b) {
  long double worst = 0;
  for (std::size_t first = 0; first < b.size(); first += matrix.size) {
    long double residual = 0;
    long double norm = 0;
    long double x_norm = 0;
    long double b_norm = 0;
    for (Index row = 0; row < matrix.size; ++row) {
      long double sum = b[first + row];
      long double magnitudes = 0;
      for (auto at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at) {
        sum -= 1.0L * matrix.values[at] * x[first + matrix.columns[at]];
        magnitudes += std::abs(matrix.values[at]);
      }
      if (!std::isfinite(sum)) return std::numeric_limits<double>::infinity();
      residual = std::max(residual, std::abs(sum));
      norm = std::max(norm, magnitudes);
      x_norm = std::max<long double>(x_norm, std::abs(x[first + row]));
      b_norm = std::max<long double>(b_norm, std::abs(b[first + row]));
    }
    if (residual > 0) worst = std::max(worst, residual / (norm * x_norm + b_norm));
  }
  return static_cast<double>(worst);
}

/// Gaussian elimination with partial pivoting among the rows that are not `chosen`; column by column.
inline std::vector<double> schur_complement(const SparseMatrix& matrix, std::span<const Index> chosen) {
  Dense a = dense_of(matrix);
  std::vector<Index> free_rows;
  for (Index row = 0; row < matrix.size; ++row) {
    if (std::ranges::count(chosen, row) == 0) free_rows.push_back(row);
  }
  for (const Index column : std::vector(free_rows)) {
    const Index pivot = std::ranges::max(free_rows, {}, [&](Index row) { return std::abs(a[row][column]); });
    std::erase(free_rows, pivot);
    for (Index row = 0; row < matrix.size; ++row) {
      const long double factor = a[row][column] / a[pivot][column];
      for (Index j = 0; row != pivot && factor != 0 && j < matrix.size; ++j)
        a[row][j] -= factor * a[pivot][j];
    }
  }
  std::vector<double> block;
  for (const Index column : chosen) {
    for (const Index row : chosen) block.push_back(static_cast<double>(a[row][column]));
  }
  return block;
}

}  // namespace triga::solve::reference
