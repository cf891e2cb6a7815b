#pragma once

#include <span>

namespace triga::hydro {

struct Interval {
  double low = 0;
  double high = 0;

  [[nodiscard]] double length() const { return high - low; }
};

/// The length, area or volume of the part of the unit ball that is in a box of up to three `sides`.
double ball_volume_within(std::span<const Interval> sides);

}  // namespace triga::hydro
