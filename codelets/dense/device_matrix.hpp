#pragma once

#include <span>
#include <vector>

#include "codelets/dense/tile_blas.hpp"

namespace triga::device {

using dense::Tile;
using dense::Triangle;

/// A dense matrix of this rank's own, in square tiles that stay on whichever device last used them.
///
/// Every operation returns once its tasks are submitted, and they take effect in the order of the calls. The
/// operands of one operation have the same tile size, and its result is none of its inputs; anything else, or
/// shapes that do not fit, throws `InputError`. A vector is a matrix with one column.
class Matrix {
 public:
  static constexpr int default_tile_size = 512;

  /// It starts as zeros.
  Matrix(Runtime& runtime, int rows, int columns, int tile_size = default_tile_size);
  Matrix(Matrix&&) = default;
  Matrix& operator=(Matrix&&) = default;

  /// Takes the entries, column by column, and returns before they have been copied.
  void upload(std::vector<double> values);
  /// Waits for the operations that write this matrix, and for no others.
  [[nodiscard]] std::vector<double> download() const;

  [[nodiscard]] Runtime& runtime() const { return *runtime_; }
  [[nodiscard]] int rows() const { return row_cuts_.back(); }
  [[nodiscard]] int columns() const { return column_cuts_.back(); }
  [[nodiscard]] int tile_size() const { return tile_size_; }
  /// The first row or column of each tile, and then the size.
  [[nodiscard]] std::span<const int> row_cuts() const { return row_cuts_; }
  [[nodiscard]] std::span<const int> column_cuts() const { return column_cuts_; }
  [[nodiscard]] int tile_rows() const { return static_cast<int>(row_cuts_.size()) - 1; }
  [[nodiscard]] int tile_columns() const { return static_cast<int>(column_cuts_.size()) - 1; }
  /// Column by column.
  [[nodiscard]] std::span<const Tile> tiles() const { return tiles_; }
  [[nodiscard]] const Tile& tile(int i, int j) const { return tiles_[i + j * tile_rows()]; }

 private:
  Runtime* runtime_;
  int tile_size_;
  std::vector<int> row_cuts_, column_cuts_;
  std::vector<Tile> tiles_;
};

enum class Op : std::uint8_t { plain, transposed };

/// Sets every entry.
void set(Matrix& a, double value);
/// A = alpha A
void scale(Matrix& a, double alpha);
void copy(const Matrix& source, Matrix& target);

/// C = alpha op(A) op(B) + beta C. With beta = 0, what C held does not matter.
void gemm(double alpha, const Matrix& a, Op op_a, const Matrix& b, Op op_b, double beta, Matrix& c);
/// y = alpha op(A) x + beta y
void gemv(double alpha, const Matrix& a, Op op_a, const Matrix& x, double beta, Matrix& y);
/// A = A + alpha x y^T
void ger(double alpha, const Matrix& x, const Matrix& y, Matrix& a);

/// Replaces B by the solution of a triangular system. The other half of `triangle` is not read.
void trsm(Triangle form, const Matrix& triangle, Matrix& b);
void trsv(Triangle form, const Matrix& triangle, Matrix& x);

/// target(rows[i], columns[j]) += source(i, j). No index comes twice in its list. Tile sizes may differ.
/// Lists that rise take the fewest tasks.
void extend_add(const Matrix& source, std::span<const int> rows, std::span<const int> columns,
                Matrix& target);

}  // namespace triga::device
