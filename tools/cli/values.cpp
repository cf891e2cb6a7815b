#include "tools/cli/values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"

namespace triga::cli {
namespace {

template <class T>
bool read_number(std::string_view text, T& number) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  return failure == std::errc{} && end == text.data() + text.size();
}

template <class T>
void parse_whole(T& target, const std::string& text) {
  if (read_number(text, target)) return;
  double real = 0;
  if (!read_number(text, real) || real != std::floor(real))
    throw InputError("'" + text + "' is not a whole number");
  if (std::abs(real) > 0x1p53 || !std::in_range<T>(static_cast<std::int64_t>(real))) {
    throw InputError("'" + text + "' is out of range");
  }
  target = static_cast<T>(real);
}

}  // namespace

void parse_into(std::string& target, const std::string& text) {
  target = text;
}
void parse_into(std::int64_t& target, const std::string& text) {
  parse_whole(target, text);
}
void parse_into(std::int32_t& target, const std::string& text) {
  parse_whole(target, text);
}
void parse_into(std::uint64_t& target, const std::string& text) {
  parse_whole(target, text);
}

void parse_into(double& target, const std::string& text) {
  if (!read_number(text, target) || !std::isfinite(target))
    throw InputError("'" + text + "' is not a finite number");
}

std::vector<std::string> split_at_commas(std::string_view list) {
  std::vector<std::string> words(std::ranges::count(list, ',') + 1);
  for (std::string& word : words) word = formats::take_until(list, ',');
  return words;
}

IndexRange parse_range(const std::string& text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos || text.find('-') != std::string::npos) {
    throw InputError("'" + text + "' is not a range such as 0:500");
  }
  IndexRange range{0, -1};
  if (colon > 0) parse_into(range.begin, text.substr(0, colon));
  if (colon + 1 < text.size()) parse_into(range.end, text.substr(colon + 1));
  return range;
}

std::vector<std::pair<std::int32_t, std::int32_t>> parse_counted_ranges(std::string_view list) {
  std::vector<std::pair<std::int32_t, std::int32_t>> ranges;
  for (const std::string& item : split_at_commas(list)) {
    const std::size_t dash = item.find('-', 1);
    auto& [first, last] = ranges.emplace_back();
    parse_into(first, item.substr(0, dash));
    parse_into(last, dash == std::string::npos ? item : item.substr(dash + 1));
    if (first < 1 || last < first) throw InputError("'" + item + "' is not a rising range, counted from 1");
  }
  return ranges;
}

}  // namespace triga::cli
