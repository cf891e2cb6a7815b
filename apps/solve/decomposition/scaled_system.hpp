#pragma once

#include <vector>

#include "apps/solve/sparse_types.hpp"
#include "apps/sparse/analysis/scaling.hpp"

namespace triga::solve::decomposition {

/// A matrix with its rows reordered and its rows and columns scaled, so that the diagonal is positive and no
/// entry is much above 1. Blocks on the diagonal are then seldom singular, and a residual's norm weighs all
/// equations alike.
struct ScaledSystem {
  /// Throws `SingularMatrix` if no order of the rows fills the diagonal.
  explicit ScaledSystem(const SparseMatrix& original);

  /// Does the same to another matrix, and drops its zeros.
  [[nodiscard]] SparseMatrix transform(const SparseMatrix& other) const;

  /// Row i is the original's row `rows[i]`, times `row_scales[i]`.
  std::vector<Index> rows;
  std::vector<double> row_scales;
  /// An original unknown is the new one times this.
  std::vector<double> column_scales;
  SparseMatrix matrix;
  /// Symmetric, and definite as far as its 2 x 2 blocks show. Otherwise `matrix` is taken to be unsymmetric.
  bool seems_definite = false;
  bool is_reordered = false;

 private:
  void adopt(const SparseMatrix& original, Scaling scaling);
};

}  // namespace triga::solve::decomposition
