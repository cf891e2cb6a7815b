#pragma once

#include <span>
#include <string>

#include "perfmodels/model_library.hpp"

namespace triga::report {

/// The times of one way to run a problem.
struct TimeBar {
  std::string label;
  double median = 0;
  double least = 0;
  double most = 0;
  double lower_bound = 0;
  /// Shown in place of the bar.
  std::string failure;
};

/// Both give the text of an SVG file.
std::string chart_times(const std::string& title, std::span<const TimeBar> bars);
/// A panel for each codelet, with a line for each device.
std::string chart_models(std::span<const perfmodels::ModelCurve> curves);

/// In three digits, such as "1.25 ms".
std::string format_seconds(double seconds);

}  // namespace triga::report
