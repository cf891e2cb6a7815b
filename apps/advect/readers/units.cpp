#include "apps/advect/readers/units.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <string>
#include <utility>

#include "apps/formats/text.hpp"

namespace triga::advect {
namespace {

constexpr double day_seconds = 86400;

/// Removes from `text` the first of `units` that it starts with, and returns that one's size.
std::optional<double> take_unit(std::string_view& text,
                                std::initializer_list<std::pair<std::string_view, double>> units) {
  for (const auto& [word, size] : units) {
    if (!text.starts_with(word)) continue;
    text.remove_prefix(word.size());
    return size;
  }
  return std::nullopt;
}

std::optional<double> duration_of(std::string_view word) {
  if (word.size() > 2 && word.ends_with('s')) word.remove_suffix(1);
  const auto seconds = take_unit(word, {{"nanosecond", 1e-9},
                                        {"microsecond", 1e-6},
                                        {"millisecond", 1e-3},
                                        {"second", 1},
                                        {"sec", 1},
                                        {"s", 1},
                                        {"minute", 60},
                                        {"min", 60},
                                        {"hour", 3600},
                                        {"hr", 3600},
                                        {"h", 3600},
                                        {"day", day_seconds},
                                        {"d", day_seconds},
                                        {"month", 365.242198781 / 12 * day_seconds}});
  return word.empty() ? seconds : std::nullopt;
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

double days_from_1970(int year, int month, int day, const std::string& calendar) {
  const auto days_to = [month](int whole_year) {
    const auto first = std::chrono::year(whole_year) / month / 1;
    return static_cast<double>(std::chrono::sys_days(first).time_since_epoch().count());
  };
  if (calendar == "360_day") return 360.0 * (year - 1970) + 30 * (month - 1) + day - 1;
  if (calendar == "noleap" || calendar == "365_day") return 365.0 * (year - 1970) + days_to(1970) + day - 1;
  if (calendar == "all_leap" || calendar == "366_day")
    return 366.0 * (year - 1970) + days_to(1972) - 730 + day - 1;
  // The standard calendar is Julian before its reform.
  const bool is_standard = calendar.empty() || calendar == "standard" || calendar == "gregorian";
  if (calendar != "julian" && !(is_standard && std::array{year, month, day} < std::array{1582, 10, 15}))
    return days_to(year) + day - 1;
  const double from_march = year - (month < 3 ? 1 : 0);
  const double skipped_leap_days = std::floor(from_march / 100) - std::floor(from_march / 400);
  return days_to(year) + day - 1 + skipped_leap_days - 2;
}

/// A date, then perhaps a time of day and a zone, as UDUNITS and ISO 8601 write them.
std::optional<double> seconds_from_1970(std::string_view text, const std::string& calendar) {
  const int era = skip_any(text, "-") ? -1 : 1;
  std::array<int, 3> date{0, 1, 1};
  // Digits that are left over show a date with its year last.
  if (take_parts(text, "-/.", 4, date) == 0 || count_digits(text) > 0) return std::nullopt;
  const auto [year, month, day] = date;
  if (month < 1 || month > 12 || day > 31) return std::nullopt;
  skip_any(text, "t_:");
  text = formats::trim(text);
  double seconds = take_clock_seconds(text);
  take_unit(text, {{"utc", 0}, {"gmt", 0}, {"z", 0}});
  text = formats::trim(text);
  const int ahead = text.starts_with('-') ? -1 : 1;
  skip_any(text, "+-");
  seconds -= ahead * take_clock_seconds(text);
  if (!text.empty()) return std::nullopt;
  return days_from_1970(era * year, month, day, calendar) * day_seconds + seconds;
}

}  // namespace

std::optional<double> speed_unit(std::string_view units) {
  std::string plain = formats::to_lower(units);
  std::erase_if(plain, [](char letter) {
    return std::string_view(" _.*^{}()").find(letter) != std::string_view::npos;
  });
  std::string_view rest = plain;
  if (rest.empty()) return 1;
  if (rest == "knots" || rest == "knot" || rest == "kt" || rest == "kts" || rest == "kn")
    return 1852.0 / 3600;
  const double prefix =
      take_unit(rest, {{"centi", 0.01}, {"c", 0.01}, {"kilo", 1000}, {"k", 1000}}).value_or(1);
  if (!take_unit(rest, {{"meters", 1}, {"metres", 1}, {"meter", 1}, {"metre", 1}, {"m", 1}}))
    return std::nullopt;
  if (rest.ends_with("-1")) {
    rest.remove_suffix(2);
  } else if (!take_unit(rest, {{"/", 1}, {"per", 1}})) {
    return std::nullopt;
  }
  const auto seconds = duration_of(rest);
  return seconds ? std::optional(prefix / *seconds) : std::nullopt;
}

TimeUnit time_unit(std::string_view units, std::string_view calendar) {
  const std::string lower = formats::to_lower(units);
  std::string_view rest = lower;
  const std::string_view word = formats::take_word(rest);
  auto seconds = duration_of(word);
  if (!seconds) return {};
  if (word.starts_with("month") && formats::to_lower(calendar) == "360_day") seconds = 30 * day_seconds;
  if (formats::take_word(rest) != "since") return TimeUnit{*seconds};
  const auto origin = seconds_from_1970(rest, formats::to_lower(calendar));
  return TimeUnit{*seconds, origin.value_or(0), origin ? "" : std::string(rest)};
}

}  // namespace triga::advect
