#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "runtime/ranks.hpp"

namespace triga {

/// Adds without rounding, so that the total does not depend on the order of the terms, the tiles or the
/// ranks.
class ExactSum {
 public:
  void add(double term) {
    const auto bits = std::bit_cast<std::uint64_t>(term);
    const std::uint64_t exponent = (bits >> fraction_bits) % exponents;
    const std::uint64_t leading_one = std::uint64_t{1} << fraction_bits;
    const auto digits = static_cast<std::int64_t>(bits % leading_one + (exponent > 0 ? leading_one : 0));
    bins_[exponent] += term < 0 ? -digits : digits;
    has_non_finite_ |= exponent == exponents - 1;
  }

  /// Adds the terms of `other`.
  void add(const ExactSum& other);

  /// Collective. The sum of every rank's terms, or NaN if one was not finite.
  [[nodiscard]] double total(Ranks& ranks) const;

 private:
  __extension__ using Bin = __int128;

  static constexpr int fraction_bits = 52;
  static constexpr int exponents = 2048;

  std::vector<Bin> bins_ = std::vector<Bin>(exponents);
  bool has_non_finite_ = false;
};

}  // namespace triga
