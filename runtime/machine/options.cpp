#include "runtime/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "runtime/error.hpp"

namespace triga {

std::vector<DeviceKind> parse_devices(std::string_view list) {
  std::vector<DeviceKind> kinds;
  if (list == "auto") return kinds;
  for (std::size_t start = 0; start <= list.size();) {
    const std::size_t comma = std::min(list.find(',', start), list.size());
    const std::string_view name = list.substr(start, comma - start);
    const auto* kind = std::ranges::find(device_kinds, name, [](DeviceKind each) { return name_of(each); });
    if (kind == device_kinds.end()) {
      throw InputError(fmt::format("'{}' is not a device kind; give auto, or any of cpu,cuda,opencl", name));
    }
    if (std::ranges::find(kinds, *kind) == kinds.end()) kinds.push_back(*kind);
    start = comma + 1;
  }
  return kinds;
}

std::int64_t parse_bytes(std::string_view text) {
  double number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  std::string unit(end, text.data() + text.size());
  std::erase(unit, ' ');
  std::ranges::transform(unit, unit.begin(), [](unsigned char letter) { return std::toupper(letter); });

  const std::size_t prefix = unit.empty() ? std::string_view::npos : std::string_view("KMGT").find(unit[0]);
  if (prefix != std::string_view::npos) {
    number = std::ldexp(number, 10 * static_cast<int>(prefix + 1));
    unit.erase(0, unit.substr(1) == "IB" ? 2 : 1);
  }
  if (failure != std::errc{} || !(unit.empty() || unit == "B") || !(number >= 1 && number < 0x1p62)) {
    throw InputError(fmt::format("'{}' is not a size; give one such as 512M or 8G", text));
  }
  return static_cast<std::int64_t>(number);
}

std::string format_bytes(std::int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::string_view prefixes = "KMGTPE";
  auto size = static_cast<double>(bytes) / 1024;
  std::size_t prefix = 0;
  while (size >= 1024) {
    size /= 1024;
    ++prefix;
  }
  return fmt::format("{:.1f} {}iB", size, prefixes[prefix]);
}

}  // namespace triga
