#pragma once

#include <span>
#include <vector>

#include "apps/sparse/sparse_matrix.hpp"

namespace triga::sparse {

/// The triangular parts of a matrix, whose unknowns follow by substitution. They need no factor, and in the
/// pattern of A + A^T they could fill in completely. The other rows and their pivots' columns are the core.
struct Singletons {
  /// Rows that need only those before them, and rows that only those before them need.
  std::vector<Index> leading, trailing;
  /// Each row's pivot. These two are empty if there are no singletons.
  std::vector<Index> column_of_row;
  std::vector<bool> is_core_column;

  [[nodiscard]] bool empty() const { return column_of_row.empty(); }
  [[nodiscard]] bool is_core_row(Index row) const { return is_core_column[column_of_row[row]]; }
  /// The core is factored, with the singletons' pivots as a diagonal beside it.
  [[nodiscard]] bool is_factored(Index row, Index column) const {
    return empty() || column == column_of_row[row] || (is_core_row(row) && is_core_column[column]);
  }
};

/// Finds none where they would spare the factor only a few entries. Every pivot must be in the pattern.
Singletons find_singletons(const SparseMatrix& matrix, std::span<const Index> column_of_row);

/// The entries for which `is_factored` holds.
SparseMatrix factored_part(const SparseMatrix& matrix, const Singletons& singletons);

/// The steps of a solve before and after that with the factor. The first turns b into the factor's right-hand
/// side, and the second turns the factor's solution x for that b into the matrix's, and spoils b.
void substitute_before(const SparseMatrix& matrix, const Singletons& singletons, bool transposes,
                       std::span<double> b);
void substitute_after(const SparseMatrix& matrix, const Singletons& singletons, bool transposes,
                      std::span<double> b, std::span<double> x);

}  // namespace triga::sparse
