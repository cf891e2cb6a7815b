#pragma once

#include <span>
#include <vector>

#include "apps/sparse/analysis/analysis.hpp"
#include "apps/sparse/numeric/factor.hpp"

namespace triga::sparse {

/// A factor is of the permuted and scaled matrix. This uses it in the terms of the given one.
struct PermutedFactor {
  const Executor& executor;
  const SparseMatrix& matrix;
  const Analysis& analysis;
  const Scaling& scaling;
  const Factor& factor;

  /// Collective. Replaces each of the `vectors` by the solution for it.
  void apply_inverse(std::span<double> vectors, Transpose transpose) const;

  /// Collective. Of the `chosen` unknowns, which the analysis left out; by columns.
  [[nodiscard]] std::vector<double> schur_complement(std::span<const Index> chosen, bool is_mirrored) const;
};

}  // namespace triga::sparse
