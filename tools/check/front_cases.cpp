#include <cmath>

#include "codelets/dense/device_matrix.hpp"
#include "codelets/dense/tile_kernels.hpp"
#include "codelets/sparse/pivot_kernels.hpp"
#include "tools/check/checker.hpp"

namespace triga::check {
namespace {

// Neither is a multiple of a vector or a work group.
constexpr int rows = 45;
constexpr int columns = 19;

/// op(A)(i, j) of a matrix with `height` rows as it lies.
double entry(const std::vector<double>& a, int height, bool transposed, int i, int j) {
  return transposed ? a[j + i * height] : a[i + j * height];
}

bool is_near(double found, double expected) {
  return std::abs(found - expected) <= 1e-12;
}

/// Multiplies the solution back, in each of the sixteen forms.
bool solves_triangles(Checker& checker, int width) {
  bool is_right = true;
  for (int bits = 0; bits < 16; ++bits) {
    const dense::Triangle form{(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0, (bits & 8) != 0};
    const int size = form.on_right ? width : rows;
    auto t = checker.reals(size * size);
    for (int index = 0; index < size * size; ++index)
      t[index] = t[index] / size + (index % (size + 1) == 0 ? 2 : 0);
    const auto b = checker.reals(rows * width);
    device::Matrix triangle(checker.runtime(), size, size);
    device::Matrix solution(checker.runtime(), rows, width);
    triangle.upload(t);
    solution.upload(b);
    trsm(form, triangle, solution);
    const auto x = solution.download();
    const auto op = [&](int i, int j) {
      if (i == j && form.unit) return 1.0;
      return i == j || (i < j) == (form.upper != form.transposed) ? entry(t, size, form.transposed, i, j) : 0;
    };
    for (int index = 0; index < rows * width; ++index) {
      const int i = index % rows;
      const int j = index / rows;
      double sum = 0;
      for (int k = 0; k < size; ++k)
        sum += form.on_right ? x[i + k * rows] * op(k, j) : op(i, k) * x[k + j * rows];
      is_right &= is_near(sum, b[index]);
    }
  }
  return is_right;
}

/// C - A B^T, in all of C or in its lower triangle.
bool subtracts_product(Checker& checker, int width, bool only_lower) {
  const auto a = checker.reals(rows * columns);
  const auto b = checker.reals(width * columns);
  const auto c = checker.reals(rows * width);
  Runtime& runtime = checker.runtime();
  const dense::Tile left{runtime.upload<double>(a), rows, columns};
  const dense::Tile right{runtime.upload<double>(b), width, columns};
  const dense::Tile result{runtime.upload<double>(c), rows, width};
  only_lower ? submit_lower_update(runtime, left, right, result)
             : submit_product(runtime, -1, left, false, right, true, 1, result);
  const HostView found(read(result.buffer));
  bool is_right = true;
  for (int j = 0; j < width; ++j) {
    for (int i = only_lower ? j : 0; i < rows; ++i) {
      double sum = c[i + j * rows];
      for (int k = 0; k < columns; ++k) sum -= a[i + k * rows] * b[j + k * width];
      is_right &= is_near(found[i + j * rows], sum);
    }
  }
  return is_right;
}

}  // namespace

void check_front_codelets(Checker& checker) {
  constexpr int size = rows * columns;
  std::vector<std::int32_t> places(rows);
  for (int index = 0; index < rows; ++index) places[index] = 7 + 2 * index;
  checker.compare(dense::tile_extend_add, columns - 2, checker.reals(4 * size), 2 * rows, checker.reals(size),
                  rows, 3 + rows, rows - 3, places, 3, 7, places, 1, 7);
  checker.compare(dense::tile_rescale, size, checker.reals(size), -0.3);
  checker.compare(dense::tile_substitute, rows, checker.reals(size), 1, rows,
                  checker.reals(columns * columns), columns, 1, columns, 1, 0);
  checker.compare(sparse::front_swap, columns, checker.reals(size), rows, 1, checker.integers(rows, rows),
                  rows, 1);
  checker.compare(sparse::front_divide, size, checker.reals(size), checker.reals(size), rows,
                  checker.reals(2 * columns), columns);
}

void check_tile_codelets(Checker& checker) {
  constexpr std::string_view agreement = "agrees with plain loops";
  checker.report("tile_gemm", subtracts_product(checker, columns, false), agreement);
  checker.report("tile_gemv", subtracts_product(checker, 1, false), agreement);
  checker.report("tile_syrk", subtracts_product(checker, rows, true), agreement);
  checker.report("tile_trsm", solves_triangles(checker, columns), agreement);
  checker.report("tile_trsv", solves_triangles(checker, 1), agreement);
}

}  // namespace triga::check
