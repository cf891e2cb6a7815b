#pragma once

#include <algorithm>
#include <cstdint>

namespace triga {

/// The global indices from `begin` up to, but not including, `end`.
struct IndexRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] constexpr std::int64_t size() const { return end - begin; }
  [[nodiscard]] constexpr bool empty() const { return end <= begin; }
  [[nodiscard]] constexpr bool contains(std::int64_t index) const { return begin <= index && index < end; }
  friend constexpr bool operator==(const IndexRange&, const IndexRange&) = default;
};

constexpr std::int64_t divide_up(std::int64_t count, std::int64_t size) {
  return (count + size - 1) / size;
}

/// Part `index` of `whole` when that is cut into `parts` that differ by at most one.
constexpr IndexRange even_part(IndexRange whole, std::int64_t index, std::int64_t parts) {
  const auto start = [&](std::int64_t part) {
    return whole.begin + part * (whole.size() / parts) + std::min(part, whole.size() % parts);
  };
  return {start(index), start(index + 1)};
}

}  // namespace triga
