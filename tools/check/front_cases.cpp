#include <cmath>

#include "codelets/dense/device_matrix.hpp"
#include "codelets/dense/tile_kernels.hpp"
#include "codelets/sparse/assembly_kernels.hpp"
#include "codelets/sparse/pivot_kernels.hpp"
#include "tools/check/checker.hpp"
#include "tools/check/pivot_cases.hpp"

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
  // The rows against a lower triangle, and the columns' first entries against an upper one.
  checker.compare(dense::tile_substitute, 2, checker.reals(size), 0, rows, 1, rows,
                  checker.reals(columns * columns), 0, columns, 1, columns, 0);
  checker.compare(dense::tile_substitute, 1, checker.reals(size), 31, columns, rows, -1,
                  checker.reals(rows * rows), 31 * (rows + 1), 32, -rows, -1, 1);
  std::vector<std::int32_t> order(rows);
  for (int index = 0; index < rows; ++index) order[index] = 7 * index % rows;
  checker.compare(sparse::front_move, size, checker.reals(size), checker.reals(size), 1, order, rows, 1, 0);
  checker.compare(sparse::front_move, size, checker.reals(size), checker.reals(size), columns, order, rows, 0,
                  1);
  checker.compare(sparse::front_pick, 2 * columns, checker.reals(2 * columns), columns,
                  checker.reals(2 * rows), rows, order, 5);
  checker.compare(sparse::front_put, 2 * columns, checker.reals(2 * columns), columns,
                  checker.reals(2 * rows), rows, order, 5);
  // Three columns, with two runs that overlap, none, and one.
  std::vector<double> share{4, 10, 10, 13, 13, 58, 45, 20, 103, 38, 13, 141, 9};
  share.insert(share.end(), order.begin(), order.end());
  for (const double value : checker.reals(92)) share.push_back(value);
  for (const int clears : {0, 1})
    checker.compare(sparse::front_unpack, 3, checker.reals(3 * rows), rows, share, clears);
  checker.compare(sparse::front_divide, size, checker.reals(size), checker.reals(size), rows,
                  checker.reals(2 * columns), columns);
  check_panel_kernels(checker);
}

void check_tile_codelets(Checker& checker) {
  constexpr std::string_view agreement = "agrees with plain loops";
  checker.report("tile_gemm", subtracts_product(checker, columns, false), agreement);
  checker.report("tile_gemv", subtracts_product(checker, 1, false), agreement);
  checker.report("tile_syrk", subtracts_product(checker, rows, true), agreement);
  checker.report("tile_trsm", solves_triangles(checker, columns), agreement);
  checker.report("tile_trsv", solves_triangles(checker, 1), agreement);
  check_diagonal_tiles(checker);
}

}  // namespace triga::check
