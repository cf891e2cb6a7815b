#include <cmath>
#include <limits>

#include "codelets/dense/gemm.hpp"
#include "runtime/support/shared_library.hpp"
#include "tools/check/checker.hpp"

namespace triga::check {
namespace {

// None is a multiple of a vector or a work group.
constexpr int product_rows = 37;
constexpr int product_columns = 21;
constexpr int product_depth = 53;

/// Compares with sums in long double, within the bound that holds for any order of summation. With beta = 0,
/// C starts as NaN, which must not reach the result.
template <class T>
bool is_within_bound(Checker& checker, bool transpose_a, bool transpose_b, T beta) {
  const auto numbers = [&](std::size_t count) {
    const auto wide = checker.reals(count);
    return std::vector<T>(wide.begin(), wide.end());
  };
  constexpr T alpha = -1.25;
  const auto a = numbers(product_rows * product_depth);
  const auto b = numbers(product_depth * product_columns);
  const auto c = beta == 0
                     ? std::vector<T>(product_rows * product_columns, std::numeric_limits<T>::quiet_NaN())
                     : numbers(product_rows * product_columns);
  Runtime& runtime = checker.runtime();
  const auto result = runtime.upload<T>(c);
  runtime.submit(dense::gemm<T>.over(dense::gemm_items(product_rows, product_columns, product_depth)),
                 read(runtime.upload<T>(a)), read(runtime.upload<T>(b)), update(result), transpose_a,
                 transpose_b, product_rows, product_columns, product_depth, alpha, beta);

  const HostView found(read(result));
  for (int index = 0; index < product_rows * product_columns; ++index) {
    const int i = index % product_rows;
    const int j = index / product_rows;
    long double sum = beta == 0 ? 0 : 1.0L * beta * c[index];
    long double magnitude = std::abs(sum);
    for (int l = 0; l < product_depth; ++l) {
      const long double term = 1.0L * alpha * a[transpose_a ? l + i * product_depth : i + l * product_rows] *
                               b[transpose_b ? j + l * product_columns : l + j * product_depth];
      sum += term;
      magnitude += std::abs(term);
    }
    if (!(std::abs(found[index] - sum) <=
          (product_depth + 2) * std::numeric_limits<T>::epsilon() / 2 * magnitude))
      return false;
  }
  return true;
}

template <class T>
void check_gemm(Checker& checker) {
  const bool is_right =
      is_within_bound<T>(checker, false, false, 0.5) && is_within_bound<T>(checker, false, false, 0) &&
      is_within_bound<T>(checker, true, false, 1) && is_within_bound<T>(checker, false, true, 0) &&
      is_within_bound<T>(checker, true, true, -2);
  checker.report(dense::gemm<T>.codelet->name, is_right, "within the rounding bound");
}

}  // namespace

void check_gemm_codelets(Checker& checker) {
  try {
    check_gemm<double>(checker);
    check_gemm<float>(checker);
    check_tile_codelets(checker);
  } catch (const MissingLibrary& missing) {
    checker.report_not_run("dgemm, sgemm, tiles", missing.what());
  }
}

}  // namespace triga::check
