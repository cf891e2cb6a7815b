#pragma once

#include <cstdint>

/// Dense algebra on the calling core, for blocks of any size: OpenBLAS, or plain loops where a call to it
/// would cost more than the work.
namespace triga::dense {

/// A block of a matrix that lies column by column.
struct View {
  double* first = nullptr;
  int rows = 0;
  int columns = 0;
  std::int64_t stride = rows;

  [[nodiscard]] double* column(int index) const { return first + index * stride; }
  double& operator()(int row, int index) const { return column(index)[row]; }
  [[nodiscard]] View block(int row, int index, int height, int width) const {
    return {column(index) + row, height, width, stride};
  }
};

/// Which triangular system to solve.
struct Triangle {
  /// X op(T) = B, in place of op(T) X = B.
  bool on_right = false;
  bool upper = false;
  bool transposed = false;
  /// The diagonal is taken to be 1, and is not read.
  bool unit = false;

  /// Whether substitution starts at the first unknown.
  [[nodiscard]] bool runs_forward() const { return (upper == transposed) != on_right; }
};

/// Loads OpenBLAS now, which the first call below would otherwise do.
void load_blas();

/// C = alpha op(A) op(B) + beta C. With beta = 0, C is not read.
void multiply(double alpha, View a, bool transpose_a, View b, bool transpose_b, double beta, View c);

/// C = beta C - A B^T on and below the diagonal of C, which is at least as tall as wide. Entries just above
/// the diagonal may be treated likewise.
void subtract_lower(View a, View b, double beta, View c);

/// Replaces B by X.
void solve_triangular(Triangle form, View triangle, View b);

}  // namespace triga::dense
