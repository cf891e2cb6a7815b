#pragma once

#include <cstdint>
#include <vector>

#include "apps/sparse/analysis/assembly_tree.hpp"
#include "apps/sparse/analysis/scaling.hpp"
#include "apps/sparse/analysis/singletons.hpp"
#include "apps/sparse/executor.hpp"
#include "apps/sparse/options.hpp"

namespace triga::sparse {

/// All that is settled before the arithmetic starts. It is the same on every rank.
struct Analysis {
  /// Neither is `automatic`. An analysis for Cholesky also serves LDL^T.
  Method method = Method::lu;
  Ordering ordering = Ordering::amd;
  /// Entry (i, j) of the matrix that is factored comes from (rows[i], columns[j]). The Schur unknowns are
  /// last, in their given order.
  std::vector<Index> rows, columns;
  Index interior = 0;
  /// By the rows and columns of the given matrix.
  Scaling scaling;
  /// Whether an unknown and the next are likely to be a 2 x 2 pivot. It may be empty.
  std::vector<bool> pairs_with_next;
  AssemblyTree tree;
  /// A hash of the pattern that was analysed.
  std::uint64_t pattern = 0;
  double seconds = 0;
  /// Only for LU, and without Schur unknowns.
  Singletons singletons;
};

std::uint64_t hash_of_pattern(const SparseMatrix& matrix);

/// Throws `InputError` for a matrix or options that are not valid.
void validate(const SparseMatrix& matrix, const Options& options);

/// Collective. Throws `SingularMatrix` if the pattern shows it, and as `Factorisation` does for a method that
/// does not fit.
Analysis make_analysis(const Executor& executor, const SparseMatrix& matrix, const Options& options);

}  // namespace triga::sparse
