#include "apps/formats/text/text.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "runtime/io/text_encoding.hpp"

namespace triga::formats {
namespace {

constexpr std::size_t max_quoted_characters = 48;
constexpr std::size_t max_listed_names = 30;
/// Above this, a double no longer holds every whole number.
constexpr double max_exact_count = 0x1p53;

}  // namespace

std::string_view take_until(std::string_view& text, char separator) {
  const std::size_t end = text.find(separator);
  const std::string_view before = trim(text.substr(0, end));
  text = end == std::string_view::npos ? std::string_view() : trim(text.substr(end + 1));
  return before;
}

int count_words(std::string_view text) {
  int count = 0;
  while (!take_word(text).empty()) ++count;
  return count;
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& character : lower) {
    if ('A' <= character && character <= 'Z') character = static_cast<char>(character - 'A' + 'a');
  }
  return lower;
}

std::int64_t parse_unusual_count(std::string_view word) {
  const char* const end = word.data() + word.size();
  std::int64_t count = 0;
  const auto [stop, error] = std::from_chars(word.data(), word.data() + word.size(), count);
  if (error == std::errc() && stop == end && count >= 0) return count;

  if (word.find('/') != std::string_view::npos) return -1;
  const double number = parse_number(word).value_or(-1);
  if (number >= 0 && number <= max_exact_count && number == std::floor(number)) {
    return static_cast<std::int64_t>(number);
  }
  return -1;
}

std::optional<double> parse_number(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  const char* const end = word.data() + word.size();
  double value = 0;
  const auto numerator = fast_float::from_chars(word.data(), word.data() + word.size(), value);
  if (numerator.ec == std::errc::invalid_argument) return std::nullopt;
  if (numerator.ptr == end) return value;
  if (*numerator.ptr != '/') return std::nullopt;

  double divisor = 0;
  const auto denominator = fast_float::from_chars(numerator.ptr + 1, end, divisor);
  if (denominator.ec != std::errc() || denominator.ptr != end || divisor == 0 || !std::isfinite(divisor)) {
    return std::nullopt;
  }
  return value / divisor;
}

std::string quote(std::string_view text) {
  std::string shown;
  for (std::size_t count = 0; count < max_quoted_characters && !text.empty(); ++count) {
    const std::string_view before = text;
    const char32_t code = io::take_code_point(text).value_or(0);
    if (code < 0x20 || (code >= 0x7f && code < 0xa0)) {
      shown += code == '\t' ? ' ' : '?';
    } else {
      shown += before.substr(0, before.size() - text.size());
    }
  }
  return fmt::format("'{}{}'", shown, text.empty() ? "" : "...");
}

std::string quote_list(std::span<const std::string> names) {
  std::string list;
  for (const std::string& name : names.first(std::min(names.size(), max_listed_names))) {
    list += fmt::format("{}{}", list.empty() ? "" : ", ", quote(name));
  }
  if (names.size() > max_listed_names) list += " and more";
  return list;
}

}  // namespace triga::formats
