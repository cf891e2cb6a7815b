#pragma once

#include <vector>

#include "apps/sparse/analysis/scaling.hpp"

namespace triga::sparse {

struct Matching {
  /// Each row's column.
  std::vector<Index> columns;
  /// It makes the matched entries about 1, and no others larger.
  Scaling scaling;
  /// If not negative, the matrix is singular whatever its values: this row is left without a column.
  Index unmatched_row = -1;
};

/// Gives each row a column so that the product of those entries' magnitudes is greatest, by shortest
/// augmenting paths (Duff and Koster, SIAM J. Matrix Anal. Appl. 22, 2001). Every row and column has an entry
/// that is not 0.
Matching match(const SparseMatrix& matrix, bool symmetric);

/// For a symmetric matrix: each unknown's partner in a likely 2 x 2 pivot, or -1. Pairs are cut from the
/// cycles of the matching (Duff and Pralet, ibid. 27, 2005) where a scaled diagonal entry is below `weak`.
std::vector<Index> pair_up(const SparseMatrix& matrix, const Matching& matching, double weak);

}  // namespace triga::sparse
