#include <cmath>
#include <limits>

#include "codelets/dense/gemm.hpp"
#include "codelets/dense/vendor_library.hpp"
#include "tools/check/checker.hpp"

namespace triga::check {
namespace {

// None is a multiple of a vector or a work group.
constexpr int m = 37;
constexpr int n = 21;
constexpr int k = 53;

/// Compares with sums in long double, within the bound that holds for any order of summation. With beta = 0,
/// C starts as NaN, which must not reach the result.
template <class T>
bool is_within_bound(Checker& checker, bool transpose_a, bool transpose_b, T beta) {
  const auto numbers = [&](std::size_t count) {
    const auto wide = checker.reals(count);
    return std::vector<T>(wide.begin(), wide.end());
  };
  constexpr T alpha = -1.25;
  const auto a = numbers(m * k);
  const auto b = numbers(k * n);
  const auto c = beta == 0 ? std::vector<T>(m * n, std::numeric_limits<T>::quiet_NaN()) : numbers(m * n);
  Runtime& runtime = checker.runtime();
  const auto result = runtime.upload<T>(c);
  runtime.submit(dense::gemm<T>.over(dense::gemm_items(m, n, k)), read(runtime.upload<T>(a)),
                 read(runtime.upload<T>(b)), update(result), transpose_a, transpose_b, m, n, k, alpha, beta);

  const HostView found(read(result));
  for (int index = 0; index < m * n; ++index) {
    const int i = index % m;
    const int j = index / m;
    long double sum = beta == 0 ? 0 : 1.0L * beta * c[index];
    long double magnitude = std::abs(sum);
    for (int l = 0; l < k; ++l) {
      const long double term =
          1.0L * alpha * a[transpose_a ? l + i * k : i + l * m] * b[transpose_b ? j + l * n : l + j * k];
      sum += term;
      magnitude += std::abs(term);
    }
    if (!(std::abs(found[index] - sum) <= (k + 2) * std::numeric_limits<T>::epsilon() / 2 * magnitude))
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
  } catch (const dense::MissingLibrary& missing) {
    fmt::print("{:<20} NOT CHECKED: {}\n", "dgemm, sgemm, tiles", missing.what());
  }
}

}  // namespace triga::check
