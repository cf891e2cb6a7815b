#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace triga::hydro {

/// In pixels: beside an axis with labels, and on the other sides.
inline constexpr int label_margin = 96;
inline constexpr int plot_margin = 40;

/// The range of values along one side of a plot.
struct Scale {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }

  /// Widens the scale to round numbers, about `count` of them, and returns them.
  std::vector<double> round_to_ticks(int count = 8) {
    const double span = high > low ? high - low : std::max(std::abs(high), 1.0);
    double step = std::pow(10, std::floor(std::log10(span / count)));
    for (const double factor : {2.0, 2.5, 2.0}) step *= span / step > 1.25 * count ? factor : 1;
    low = std::floor(low / step);
    const int steps = std::max(static_cast<int>(std::ceil(high / step) - low), 1);
    std::vector<double> ticks;
    for (int tick = 0; tick <= steps; ++tick) ticks.push_back((low + tick) * step);
    low = ticks.front();
    high = ticks.back();
    return ticks;
  }

  /// About `count` round numbers, without widening the scale.
  [[nodiscard]] std::vector<double> ticks_within(int count) const {
    std::vector<double> ticks = Scale(*this).round_to_ticks(std::max(count, 2));
    const double slack = 1e-9 * (high - low);
    std::erase_if(ticks, [&](double tick) { return tick < low - slack || tick > high + slack; });
    return ticks;
  }

  [[nodiscard]] double share(double value) const {
    return high > low ? std::clamp((value - low) / (high - low), 0.0, 1.0) : 0;
  }

  [[nodiscard]] int pixel(double value, int pixels) const {
    return static_cast<int>(std::lround(share(value) * pixels));
  }
};

}  // namespace triga::hydro
