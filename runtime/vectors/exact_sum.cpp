#include "runtime/exact_sum.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "runtime/all_reduce.hpp"

namespace triga {

void ExactSum::add(const ExactSum& other) {
  std::ranges::transform(bins_, other.bins_, bins_.begin(), std::plus{});
  has_non_finite_ |= other.has_non_finite_;
}

double ExactSum::total(Ranks& ranks) const {
  constexpr int bias = 1023 + fraction_bits;
  std::vector<Bin> bins = bins_;
  // The last exponent is that of the terms that are not finite.
  bins.back() = has_non_finite_ ? 1 : 0;
  bins = all_reduce_each(ranks, std::move(bins), std::plus{});
  if (bins.back() != 0) return std::numeric_limits<double>::quiet_NaN();
  long double sum = 0;
  for (int exponent = 0; exponent < exponents; ++exponent) {
    if (bins[exponent] != 0)
      sum += std::ldexp(static_cast<long double>(bins[exponent]), std::max(exponent, 1) - bias);
  }
  return static_cast<double>(sum);
}

}  // namespace triga
