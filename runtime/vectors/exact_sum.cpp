#include "runtime/exact_sum.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace triga {

double ExactSum::total(Ranks& ranks) const {
  constexpr int bias = 1023 + fraction_bits;
  const std::vector<Bin> all = ranks.all_gather<Bin>(bins_);
  long double sum = 0;
  for (int exponent = 0; exponent < exponents; ++exponent) {
    Bin bin = 0;
    for (std::size_t index = exponent; index < all.size(); index += exponents) bin += all[index];
    sum += std::ldexp(static_cast<long double>(bin), std::max(exponent, 1) - bias);
  }
  return ranks.any(has_non_finite_) ? std::numeric_limits<double>::quiet_NaN() : static_cast<double>(sum);
}

}  // namespace triga
