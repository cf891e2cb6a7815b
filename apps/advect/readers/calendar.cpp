#include "apps/advect/readers/calendar.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "apps/advect/readers/units.hpp"
#include "apps/formats/text/text.hpp"

namespace triga::advect {
namespace {

constexpr double day_seconds = 86400;

Calendar calendar_named(const std::string& name) {
  if (name.empty() || name == "standard" || name == "gregorian") return Calendar::standard;
  if (name == "julian") return Calendar::julian;
  if (name == "noleap" || name == "no_leap" || name == "365_day") return Calendar::no_leap;
  if (name == "all_leap" || name == "366_day") return Calendar::all_leap;
  return name == "360_day" ? Calendar::days_360 : Calendar::proleptic_gregorian;
}

bool skip_any(std::string_view& text, std::string_view marks) {
  const bool is_found = !text.empty() && marks.find(text.front()) != std::string_view::npos;
  if (is_found) text.remove_prefix(1);
  return is_found;
}

std::size_t count_digits(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, formats::is_digit) - text.begin());
}

/// Removes up to three numbers, as in 2000-1-31 or 20000131, and puts them into `parts`. Returns how many.
int take_parts(std::string_view& text, std::string_view separators, std::size_t first_width,
               std::array<int, 3>& parts) {
  int count = 0;
  for (std::string_view next = text; count < 3 && count_digits(next) > 0; skip_any(next, separators)) {
    const std::size_t digits = std::min(count_digits(next), count == 0 ? first_width : 2);
    parts.at(count++) = static_cast<int>(formats::parse_count(next.substr(0, digits)).value_or(0));
    text = next = next.substr(digits);
  }
  return count;
}

/// Removes a time of day or a zone's offset, as in 6, 06:30, 0630 or 6:30:15.5.
double take_clock_seconds(std::string_view& text) {
  std::array<int, 3> parts{};
  double seconds = 0;
  if (take_parts(text, ":", 2 - count_digits(text) % 2, parts) == 3 && text.starts_with('.')) {
    const std::size_t length = 1 + count_digits(text.substr(1));
    seconds = formats::parse_number(text.substr(0, length)).value_or(0);
    text.remove_prefix(length);
  }
  text = formats::trim(text);
  return seconds + 3600 * parts[0] + 60 * parts[1] + parts[2];
}

double days_from_1970(int year, int month, int day, Calendar calendar) {
  const auto days_to = [month](int whole_year) {
    const auto first = std::chrono::year(whole_year) / month / 1;
    return static_cast<double>(std::chrono::sys_days(first).time_since_epoch().count());
  };
  if (calendar == Calendar::days_360) return 360.0 * (year - 1970) + 30 * (month - 1) + day - 1;
  if (calendar == Calendar::no_leap) return 365.0 * (year - 1970) + days_to(1970) + day - 1;
  if (calendar == Calendar::all_leap) return 366.0 * (year - 1970) + days_to(1972) - 730 + day - 1;
  // The standard calendar is Julian before its reform.
  const bool is_standard = calendar == Calendar::standard;
  if (calendar != Calendar::julian &&
      !(is_standard && std::array{year, month, day} < std::array{1582, 10, 15}))
    return days_to(year) + day - 1;
  const double from_march = year - (month < 3 ? 1 : 0);
  const double skipped_leap_days = std::floor(from_march / 100) - std::floor(from_march / 400);
  return days_to(year) + day - 1 + skipped_leap_days - 2;
}

/// A date, then perhaps a time of day and a zone, as UDUNITS and ISO 8601 write them.
std::optional<double> seconds_from_1970(std::string_view text, Calendar calendar) {
  const int era = skip_any(text, "-") ? -1 : 1;
  std::array<int, 3> date{0, 1, 1};
  // Digits that are left over show a date with its year last.
  if (take_parts(text, "-/.", 4, date) == 0 || count_digits(text) > 0) return std::nullopt;
  const auto [year, month, day] = date;
  if (month < 1 || month > 12 || day > 31) return std::nullopt;
  skip_any(text, "t_:");
  text = formats::trim(text);
  double seconds = take_clock_seconds(text);
  for (const std::string_view zone : {"utc", "gmt", "z"}) {
    if (text.starts_with(zone)) text.remove_prefix(zone.size());
  }
  text = formats::trim(text);
  const int ahead = text.starts_with('-') ? -1 : 1;
  skip_any(text, "+-");
  seconds -= ahead * take_clock_seconds(text);
  if (!text.empty()) return std::nullopt;
  return days_from_1970(era * year, month, day, calendar) * day_seconds + seconds;
}

}  // namespace

TimeUnit time_unit(std::string_view units, std::string_view calendar) {
  const std::string lower = formats::to_lower(units);
  std::string_view rest = lower;
  const std::string_view word = formats::take_word(rest);
  TimeUnit unit{.seconds = duration_unit(word).value_or(0),
                .calendar = calendar_named(formats::to_lower(calendar))};
  if (unit.seconds == 0) return {};
  // CF, section 4.4.
  const double year_days = unit.calendar == Calendar::days_360 ? 360 : 365.242198781;
  if (word.starts_with("month")) unit.seconds = year_days / 12 * day_seconds;
  if (word.starts_with("year")) unit.seconds = year_days * day_seconds;
  unit.has_origin = formats::take_word(rest) == "since";
  if (!unit.has_origin) return unit;
  const auto origin = seconds_from_1970(rest, unit.calendar);
  unit.origin = origin.value_or(0);
  if (!origin) unit.unread_origin = rest;
  return unit;
}

std::string mismatch_of(const TimeUnit& one, const TimeUnit& other) {
  if (one.unread_origin != other.unread_origin) {
    return formats::quote(one.unread_origin.empty() ? other.unread_origin : one.unread_origin) +
           " is not a date such as 2000-01-31 06:00 +1:00";
  }
  // The first three name the same days in different ways.
  const auto days_of = [](const TimeUnit& unit) { return std::max(unit.calendar, Calendar::julian); };
  return days_of(one) == days_of(other) ? "" : "their calendars differ";
}

std::string format_time(const TimeUnit& unit, double seconds) {
  constexpr int last_year = 30'000;
  const double moment = std::round(unit.origin + seconds);
  const double day = std::floor(moment / day_seconds);
  if (!unit.has_origin || !unit.unread_origin.empty() || !(std::abs(day) < 300.0 * last_year))
    return fmt::format("{:g} s", seconds);
  const auto first_of = [&](int year, int month) { return days_from_1970(year, month, 1, unit.calendar); };
  int year = last_year;
  while (first_of(year, 1) > day) --year;
  int month = 12;
  while (first_of(year, month) > day) --month;
  const auto second = static_cast<int>(moment - day * day_seconds);
  return fmt::format("{:04}-{:02}-{:02.0f} {:02}:{:02}:{:02}", year, month, day - first_of(year, month) + 1,
                     second / 3600, second / 60 % 60, second % 60);
}

}  // namespace triga::advect
