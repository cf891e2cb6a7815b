#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// CF's dates. UDUNITS-2 knows only the standard calendar, and takes 01-03-2000 for a day of the year 1.

namespace triga::advect {

enum class Calendar : std::uint8_t { standard, proleptic_gregorian, julian, no_leap, all_leap, days_360 };

/// A CF unit of time, such as "hours since 1900-01-01 00:00".
struct TimeUnit {
  /// 0 if the unit is not known.
  double seconds = 0;
  /// Whether it says since when it counts.
  bool has_origin = false;
  /// Seconds from 1970 to its date, if it has one, counted in its calendar.
  double origin = 0;
  /// What follows "since", if that is no date. Only times with the same words can then be compared.
  std::string unread_origin;
  Calendar calendar = Calendar::standard;
};

TimeUnit time_unit(std::string_view units, std::string_view calendar);

/// Why times in these two units cannot be compared; empty if they can.
std::string mismatch_of(const TimeUnit& one, const TimeUnit& other);

/// The time `seconds` after the origin of `unit`, such as "2000-01-31 06:00:00".
std::string format_time(const TimeUnit& unit, double seconds);

}  // namespace triga::advect
