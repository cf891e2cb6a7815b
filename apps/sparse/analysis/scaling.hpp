#pragma once

#include <span>
#include <vector>

#include "apps/sparse/sparse_matrix.hpp"

namespace triga::sparse {

/// The matrix that is factored is `rows[i] * a_ij * columns[j]`. These are powers of two, so that is exact.
struct Scaling {
  std::vector<double> rows, columns;

  /// For the entry of row `row` that is stored at `at`.
  [[nodiscard]] double scaled(const SparseMatrix& matrix, Index row, std::int64_t at) const {
    return rows[row] * matrix.values[at] * columns[matrix.columns[at]];
  }
};

Scaling no_scaling(Index size);

/// The power of two that is nearest to 2^`exponent`, within the range of a double.
double power_of_two(double exponent);

/// Improves `scaling` until the largest entry of each row and column is near 1.
Scaling equilibrate(const SparseMatrix& matrix, Scaling scaling, bool symmetric);

/// Brings each positive diagonal entry near 1.
Scaling scale_by_diagonal(const SparseMatrix& matrix);

/// The diagonal, with 0 where nothing is stored.
std::vector<double> diagonal_of(const SparseMatrix& matrix);

}  // namespace triga::sparse
