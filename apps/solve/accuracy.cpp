#include "apps/solve/accuracy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include "runtime/support/plural.hpp"

namespace triga::solve {
namespace {

std::string count_digits(int digits) {
  if (digits == 0) return "no correct digits";
  return counted(digits, "correct digit");
}

}  // namespace

double least_forward_error(Index size) {
  return std::max(10.0, std::sqrt(size)) * std::numeric_limits<double>::epsilon();
}

int correct_digits(double forward_error) {
  return forward_error < 1 ? static_cast<int>(std::min(16.0, -std::log10(forward_error))) : 0;
}

std::string describe_forward_error(double forward_error) {
  return fmt::format("{:.1e}, which leaves {}", forward_error, count_digits(correct_digits(forward_error)));
}

std::optional<std::string> lost_digits(double forward_error) {
  constexpr int half_of_all = 8;
  const int digits = correct_digits(forward_error);
  if (digits >= half_of_all) return std::nullopt;
  return fmt::format("the solution has {}{}: its forward error is estimated at {:.2g}",
                     digits > 0 ? "only " : "", count_digits(digits), forward_error);
}

}  // namespace triga::solve
