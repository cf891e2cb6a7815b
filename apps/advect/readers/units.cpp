#include "apps/advect/readers/units.hpp"

#include <algorithm>
#include <array>
#include <chrono>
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

std::optional<double> seconds_from_1970(std::string_view date, const std::string& calendar) {
  std::array<int, 6> parts{0, 1, 1, 0, 0, 0};
  for (int& part : parts) {
    const auto digits =
        static_cast<std::size_t>(std::ranges::find_if_not(date, formats::is_digit) - date.begin());
    if (digits > 4 || (digits == 0 && &part == parts.data())) return std::nullopt;
    if (digits == 0) break;
    part = static_cast<int>(formats::parse_count(date.substr(0, digits)).value_or(0));
    date.remove_prefix(std::min(date.size(), digits + 1));
  }
  const auto [year, month, day, hour, minute, second] = parts;
  if (month < 1 || month > 12) return std::nullopt;
  const auto days_to = [](int whole_year, int whole_month) {
    const auto first = std::chrono::year(whole_year) / whole_month / 1;
    return static_cast<double>(std::chrono::sys_days(first).time_since_epoch().count());
  };
  double days = days_to(year, month);
  if (calendar == "noleap" || calendar == "365_day") days = 365.0 * (year - 1970) + days_to(1970, month);
  if (calendar == "360_day") days = 360.0 * (year - 1970) + 30 * (month - 1);
  // The standard calendar is Julian before its reform.
  if (year < 1582 && (calendar.empty() || calendar == "standard" || calendar == "gregorian")) {
    const int from_march = year - (month < 3 ? 1 : 0);
    const int skipped_leap_days = from_march / 100 - from_march / 400;
    days += skipped_leap_days - 2;
  }
  return (days + day - 1) * day_seconds + hour * 3600 + minute * 60 + second;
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
  return TimeUnit{*seconds, seconds_from_1970(rest, formats::to_lower(calendar)).value_or(0)};
}

}  // namespace triga::advect
