#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace triga::advect {

/// Metres a second in one of `units`, such as "m s**-1" or "knots". No unit at all means metres a second.
std::optional<double> speed_unit(std::string_view units);

/// A CF unit of time, such as "hours since 1900-01-01 00:00".
struct TimeUnit {
  /// 0 if the unit is not known.
  double seconds = 0;
  /// Seconds from 1970 to its date, if it has one, counted in the given calendar.
  double origin = 0;
  /// What follows "since", if that is no date. Only times with the same words can then be compared.
  std::string unread_origin;
};

TimeUnit time_unit(std::string_view units, std::string_view calendar);

}  // namespace triga::advect
