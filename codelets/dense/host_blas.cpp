#include "codelets/dense/host_blas.hpp"

#include <cblas.h>

#include <algorithm>

#include "codelets/dense/blas_buffers.hpp"
#include "codelets/dense/openblas.hpp"
#include "runtime/kernel/instruction_set.hpp"

namespace triga::dense {
namespace {

CBLAS_TRANSPOSE operation(bool transpose) {
  return transpose ? CblasTrans : CblasNoTrans;
}

int stride_of(View view) {
  return std::max(1, static_cast<int>(view.stride));
}

/// Near the middle, and where the first part fills whole vector registers.
int split(int size) {
  return size > 32 ? (size / 2 + 15) / 16 * 16 : (size / 2 + 3) / 4 * 4;
}

/// `multiply` with B as it lies and one column, or with few terms.
[[gnu::always_inline]] inline void multiply_by_loops(double alpha, View a, View b, bool transpose_b,
                                                     double beta, View c) {
  for (int j = 0; j < c.columns; ++j) {
    double* target = c.column(j);
    for (int i = 0; beta != 1 && i < c.rows; ++i) target[i] = beta == 0 ? 0 : beta * target[i];
    for (int k = 0; k < a.columns; ++k) {
      const double factor = alpha * (transpose_b ? b(j, k) : b(k, j));
      const double* source = a.column(k);
#pragma omp simd
      for (int i = 0; i < c.rows; ++i) target[i] += factor * source[i];
    }
  }
}

void multiply_by_dots(double alpha, View a, const double* x, double beta, double* y) {
  for (int j = 0; j < a.columns; ++j) {
    double sum = 0;
    for (int i = 0; i < a.rows; ++i) sum += a(i, j) * x[i];
    y[j] = alpha * sum + (beta == 0 ? 0 : beta * y[j]);
  }
}

[[gnu::always_inline]] inline void substitute_on_right(Triangle form, View triangle, View b) {
  const int size = triangle.rows;
  const auto at = [&](int step) { return form.runs_forward() ? step : size - 1 - step; };
  for (int step = 0; step < size; ++step) {
    const int j = at(step);
    double* target = b.column(j);
    for (int earlier = 0; earlier < step; ++earlier) {
      const int k = at(earlier);
      const double factor = form.transposed ? triangle(j, k) : triangle(k, j);
      const double* source = b.column(k);
#pragma omp simd
      for (int i = 0; i < b.rows; ++i) target[i] -= factor * source[i];
    }
    if (form.unit) continue;
    const double inverse = 1 / triangle(j, j);
    for (int i = 0; i < b.rows; ++i) target[i] *= inverse;
  }
}

void substitute_on_left(Triangle form, View triangle, double* x) {
  const int size = triangle.rows;
  for (int step = 0; step < size; ++step) {
    const int j = form.runs_forward() ? step : size - 1 - step;
    const double* column = triangle.column(j);
    const int first = form.upper ? 0 : j + 1;
    const int end = form.upper ? j : size;
    double value = x[j];
    for (int i = first; form.transposed && i < end; ++i) value -= column[i] * x[i];
    if (!form.unit) value /= column[j];
    for (int i = first; !form.transposed && i < end; ++i) x[i] -= column[i] * value;
    x[j] = value;
  }
}

}  // namespace

void load_blas() {
  openblas();
}

void multiply(double alpha, View a, bool transpose_a, View b, bool transpose_b, double beta, View c) {
  constexpr std::int64_t few_products = 128;
  if (c.rows == 0 || c.columns == 0) return;
  const int terms = transpose_a ? a.rows : a.columns;
  const bool is_small = std::int64_t{terms} * c.rows * c.columns <= few_products;
  const bool is_vector = c.columns == 1 && !transpose_b;
  if (is_small && !transpose_a)
    return Multiversioned<multiply_by_loops>::call(alpha, a, b, transpose_b, beta, c);
  if (is_small && is_vector) return multiply_by_dots(alpha, a, b.first, beta, c.first);
  const BlasBuffer blas;
  if (is_vector) {
    // Some of OpenBLAS's kernels would multiply a NaN by 0.
    if (beta == 0) std::fill_n(c.first, c.rows, 0.0);
    return blas->dgemv(CblasColMajor, operation(transpose_a), a.rows, a.columns, alpha, a.first, stride_of(a),
                       b.first, 1, beta == 0 ? 1 : beta, c.first, 1);
  }
  blas->dgemm(CblasColMajor, operation(transpose_a), operation(transpose_b), c.rows, c.columns, terms, alpha,
              a.first, stride_of(a), b.first, stride_of(b), beta, c.first, stride_of(c));
}

void subtract_lower(View a, View b, double beta, View c) {
  constexpr int narrow = 32;
  constexpr int wide = 160;
  const int terms = a.columns;
  const int width = c.columns;
  if (width <= narrow) return multiply(-1, a, false, b.block(0, 0, width, terms), true, beta, c);
  const auto rectangle = [&](int row, int columns) {
    multiply(-1, a.block(row, 0, c.rows - row, terms), false, b.block(0, 0, columns, terms), true, beta,
             c.block(row, 0, c.rows - row, columns));
  };
  if (a.first == b.first && width >= wide && terms >= narrow) {
    {
      const BlasBuffer blas;
      blas->dsyrk(CblasColMajor, CblasLower, CblasNoTrans, width, terms, -1, a.first, stride_of(a), beta,
                  c.first, stride_of(c));
    }
    return rectangle(width, width);
  }
  const int half = split(width);
  subtract_lower(a.block(0, 0, half, terms), b, beta, c.block(0, 0, half, half));
  rectangle(half, half);
  subtract_lower(a.block(half, 0, c.rows - half, terms), b.block(half, 0, width - half, terms), beta,
                 c.block(half, half, c.rows - half, width - half));
}

// OpenBLAS's own trsm is several times slower than its gemm, so halving leaves it little to do.
void solve_triangular(Triangle form, View triangle, View b) {
  const int size = triangle.rows;
  if (b.rows == 0 || b.columns == 0) return;
  if (form.on_right && size <= 4) return Multiversioned<substitute_on_right>::call(form, triangle, b);
  if (!form.on_right && size <= (b.columns == 1 ? 16 : 4)) {
    for (int j = 0; j < b.columns; ++j) substitute_on_left(form, triangle, b.column(j));
    return;
  }
  if (!form.on_right && size <= 16) {
    const BlasBuffer blas;
    return blas->dtrsm(CblasColMajor, CblasLeft, form.upper ? CblasUpper : CblasLower,
                       operation(form.transposed), form.unit ? CblasUnit : CblasNonUnit, b.rows, b.columns, 1,
                       triangle.first, stride_of(triangle), b.first, stride_of(b));
  }
  const int half = split(size);
  const int rest = size - half;
  const View coupling =
      form.upper ? triangle.block(0, half, half, rest) : triangle.block(half, 0, rest, half);
  struct Part {
    View triangle, b;
  };
  Part first{triangle.block(0, 0, half, half),
             form.on_right ? b.block(0, 0, b.rows, half) : b.block(0, 0, half, b.columns)};
  Part second{triangle.block(half, half, rest, rest),
              form.on_right ? b.block(0, half, b.rows, rest) : b.block(half, 0, rest, b.columns)};
  if (!form.runs_forward()) std::swap(first, second);
  solve_triangular(form, first.triangle, first.b);
  if (form.on_right) {
    multiply(-1, first.b, false, coupling, form.transposed, 1, second.b);
  } else {
    multiply(-1, coupling, form.transposed, first.b, false, 1, second.b);
  }
  solve_triangular(form, second.triangle, second.b);
}

}  // namespace triga::dense
