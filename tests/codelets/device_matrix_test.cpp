#include "codelets/dense/device_matrix.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "runtime/error.hpp"

namespace triga::device {
namespace {

using Values = std::vector<double>;

/// Small whole numbers, so that every result is exact.
Values numbers(int count, int seed) {
  Values values(count);
  for (int index = 0; index < count; ++index) values[index] = (index * index + 3 * index + seed) % 7 - 3;
  return values;
}

Values product(const Values& a, bool flips_a, const Values& b, bool flips_b, int m, int n, int k) {
  Values c(m * n);
  for (int at = 0; at < m * n; ++at) {
    const int i = at % m;
    const int j = at / m;
    for (int l = 0; l < k; ++l)
      c[at] += a[flips_a ? l + i * k : i + l * m] * b[flips_b ? j + l * n : l + j * k];
  }
  return c;
}

Values combined(double alpha, Values x, double beta, const Values& y) {
  for (std::size_t at = 0; at < x.size(); ++at) x[at] = alpha * x[at] + beta * y[at];
  return x;
}

class DeviceMatrix : public testing::Test {
 protected:
  Matrix make(int rows, int columns, Values values) {
    Matrix matrix(runtime, rows, columns, 3);
    matrix.upload(std::move(values));
    return matrix;
  }

  Runtime runtime{{.devices = {DeviceKind::cpu}}};
};

TEST_F(DeviceMatrix, OperationsTakeEffectInOrderWithoutAnyWait) {
  Matrix a = make(7, 5, numbers(35, 1));
  Matrix b(runtime, 7, 5, 3);
  EXPECT_EQ(b.download(), Values(35));
  copy(a, b);
  set(a, 4);
  scale(b, -2);
  EXPECT_EQ(b.download(), combined(-2, numbers(35, 1), 0, Values(35)));
  EXPECT_EQ(a.download(), Values(35, 4));
}

TEST_F(DeviceMatrix, MultipliesInEveryForm) {
  for (const int bits : {0, 1, 2, 3}) {
    const bool flips_a = (bits & 1) != 0;
    const bool flips_b = (bits & 2) != 0;
    Matrix c = make(7, 5, numbers(35, 3));
    gemm(2, make(flips_a ? 8 : 7, flips_a ? 7 : 8, numbers(56, 1)), Op{flips_a},
         make(flips_b ? 5 : 8, flips_b ? 8 : 5, numbers(40, 2)), Op{flips_b}, -3, c);
    EXPECT_EQ(c.download(), combined(2, product(numbers(56, 1), flips_a, numbers(40, 2), flips_b, 7, 5, 8),
                                     -3, numbers(35, 3)));
  }
  Matrix a = make(7, 5, numbers(35, 1));
  const Matrix x = make(7, 1, numbers(7, 2));
  Matrix y = make(5, 1, Values(5, NAN));
  gemv(1, a, Op::transposed, x, 0, y);
  const Values expected = product(numbers(35, 1), true, numbers(7, 2), false, 5, 1, 7);
  EXPECT_EQ(y.download(), expected);
  ger(2, x, y, a);
  EXPECT_EQ(a.download(),
            combined(2, product(numbers(7, 2), false, expected, true, 7, 5, 1), 1, numbers(35, 1)));
}

TEST_F(DeviceMatrix, TriangularSolvesUndoProductsAndReadOnlyTheirHalf) {
  constexpr int size = 8;
  for (int bits = 0; bits < 16; ++bits) {
    const Triangle form{(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0, (bits & 8) != 0};
    Values meant = numbers(size * size, 5);
    Values given = meant;
    for (int at = 0; at < size * size; ++at) {
      if (at % size == at / size) {
        meant[at] = form.unit ? 1 : 2;
        given[at] = form.unit ? NAN : 2;
      } else if ((at % size < at / size) != form.upper) {
        meant[at] = 0;
        given[at] = NAN;
      }
    }
    for (const int count : {1, 4}) {
      const Values x = numbers(size * count, 1);
      Matrix b = form.on_right
                     ? make(count, size, product(x, false, meant, form.transposed, count, size, size))
                     : make(size, count, product(meant, form.transposed, x, false, size, count, size));
      (count == 1 && !form.on_right ? trsv : trsm)(form, make(size, size, given), b);
      EXPECT_EQ(b.download(), x) << "form " << bits;
    }
  }
}

TEST_F(DeviceMatrix, ExtendAddScattersInAnyOrder) {
  const std::vector rows{6, 0, 1, 4, 3};
  const std::vector columns{1, 2, 5, 7};
  Values expected = numbers(56, 2);
  Matrix target = make(7, 8, expected);
  extend_add(make(5, 4, numbers(20, 1)), rows, columns, target);
  for (int at = 0; at < 20; ++at) expected[rows[at % 5] + 7 * columns[at / 5]] += numbers(20, 1)[at];
  EXPECT_EQ(target.download(), expected);
}

TEST_F(DeviceMatrix, RefusesOperandsThatDoNotFit) {
  Matrix a(runtime, 2, 2, 3);
  Matrix other_tiles(runtime, 2, 2, 1);
  Matrix wide(runtime, 2, 4, 3);
  EXPECT_THROW(a.upload(Values(3)), InputError);
  EXPECT_THROW(copy(a, other_tiles), InputError);
  EXPECT_THROW(gemm(1, a, Op::plain, a, Op::plain, 0, a), InputError);
  EXPECT_THROW(gemm(1, a, Op::plain, a, Op::plain, 0, wide), InputError);
  EXPECT_THROW(trsm({}, wide, a), InputError);
  EXPECT_THROW(extend_add(a, std::vector{0, 0}, std::vector{0, 1}, wide), InputError);
}

}  // namespace
}  // namespace triga::device
