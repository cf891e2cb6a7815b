#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "apps/formats/matrix_market.hpp"

namespace triga::sparse {

/// A row or a column, counted from 0.
using Index = std::int32_t;
using Entry = formats::MatrixEntry;

/// A square matrix in compressed rows. Columns rise within a row, and a symmetric matrix has both triangles.
struct SparseMatrix {
  Index size = 0;
  /// Row i has the entries from `row_starts[i]` up to `row_starts[i + 1]`.
  std::vector<std::int64_t> row_starts{0};
  std::vector<Index> columns;
  std::vector<double> values;

  [[nodiscard]] std::int64_t entries() const { return row_starts.back(); }
  bool operator==(const SparseMatrix&) const = default;
};

/// Entries may come in any order, and those in the same place are added. Zeros stay in the pattern.
/// Throws `InputError` for an index outside the matrix.
SparseMatrix from_entries(Index size, std::span<const Entry> entries);

/// Throws `InputError` unless the arrays are as described above and every value is finite.
void validate(const SparseMatrix& matrix);

SparseMatrix transposed(const SparseMatrix& matrix);

/// Compares values exactly. A stored zero equals an absent entry.
bool is_symmetric(const SparseMatrix& matrix);

/// The rows and columns `kept`, which must rise, numbered in that order.
SparseMatrix submatrix(const SparseMatrix& matrix, std::span<const Index> kept);

/// y = A x, for one vector.
void multiply(const SparseMatrix& matrix, std::span<const double> x, std::span<double> y);

/// The largest sum of magnitudes in a row.
double infinity_norm(const SparseMatrix& matrix);

}  // namespace triga::sparse
