#include "apps/mdp/digits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace triga::mdp {

std::string format_within(double value, double bound) {
  constexpr double most_digits = 12;
  if (std::isinf(value)) return fmt::format("{}", value);
  if (std::isnan(value) || !std::isfinite(bound)) return "unknown";
  if (std::abs(value) <= bound)
    return value == 0 && bound == 0 ? "0" : fmt::format("0 +/- {}", format_bound(std::abs(value) + bound));
  // Rounding takes one half of the last digit, and leaves the other to the error.
  const double digits = std::floor(std::log10(std::abs(value))) + 1 - std::ceil(std::log10(2 * bound));
  if (digits < 1) return fmt::format("{:.1g} +/- {}", value, format_bound(bound + std::abs(value) / 3));
  return fmt::format("{:.{}g}", value, static_cast<int>(std::min(digits, most_digits)));
}

std::string format_bound(double bound) {
  if (!std::isnormal(bound)) return fmt::format("{:.2g}", 1.1 * bound);
  const double unit = std::pow(10, std::floor(std::log10(bound)) - 1);
  return fmt::format("{:.2g}", std::ceil(bound / unit) * unit);
}

}  // namespace triga::mdp
