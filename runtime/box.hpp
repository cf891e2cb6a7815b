#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/support/index_range.hpp"

namespace triga {

/// A cell, or a size along each axis. Arrays are in C order; axes that a grid lacks come last, with size 1.
using Index3 = std::array<std::int64_t, 3>;

/// The cells within a range along each axis.
struct Box {
  std::array<IndexRange, 3> along;

  static constexpr Box of(Index3 shape) { return {{{{0, shape[0]}, {0, shape[1]}, {0, shape[2]}}}}; }

  constexpr IndexRange& operator[](int axis) { return along[static_cast<std::size_t>(axis)]; }
  constexpr const IndexRange& operator[](int axis) const { return along[static_cast<std::size_t>(axis)]; }
  [[nodiscard]] constexpr Index3 first() const { return {along[0].begin, along[1].begin, along[2].begin}; }
  [[nodiscard]] constexpr Index3 shape() const { return {along[0].size(), along[1].size(), along[2].size()}; }
  [[nodiscard]] constexpr bool empty() const {
    return along[0].empty() || along[1].empty() || along[2].empty();
  }
  [[nodiscard]] constexpr std::int64_t size() const {
    return empty() ? 0 : along[0].size() * along[1].size() * along[2].size();
  }
  bool operator==(const Box&) const = default;
};

constexpr Box overlap(Box box, const Box& other) {
  for (int axis = 0; axis < 3; ++axis) {
    box[axis] = {std::max(box[axis].begin, other[axis].begin), std::min(box[axis].end, other[axis].end)};
  }
  return box;
}

/// The least box that holds both.
constexpr Box hull(Box box, const Box& other) {
  if (box.empty() || other.empty()) return box.empty() ? other : box;
  for (int axis = 0; axis < 3; ++axis)
    box[axis] = {std::min(box[axis].begin, other[axis].begin), std::max(box[axis].end, other[axis].end)};
  return box;
}

constexpr Box shifted(Box box, int axis, std::int64_t by) {
  box[axis] = {box[axis].begin + by, box[axis].end + by};
  return box;
}

/// Where an array keeps each cell.
struct Layout {
  /// Of the cell (0, 0, 0), which need not be in the array.
  std::int64_t offset = 0;
  Index3 strides{};

  /// For the cells of `box`, side by side in C order.
  static constexpr Layout dense(const Box& box) {
    Layout layout{.strides = {box[1].size() * box[2].size(), box[2].size(), 1}};
    layout.offset = -layout(box.first());
    return layout;
  }

  constexpr std::int64_t operator()(Index3 cell) const {
    return offset + cell[0] * strides[0] + cell[1] * strides[1] + cell[2] * strides[2];
  }
};

/// Calls `visit(first cell, axis, length)` for each run of cells along the last axis that is longer than 1.
template <class Visit>
void for_each_row(Box box, Visit visit) {
  if (box.empty()) return;
  const int axis = box[2].size() > 1 ? 2 : box[1].size() > 1 ? 1 : 0;
  const std::int64_t length = box[axis].size();
  box[axis].end = box[axis].begin + 1;
  for (std::int64_t i = box[0].begin; i < box[0].end; ++i) {
    for (std::int64_t j = box[1].begin; j < box[1].end; ++j) visit(Index3{i, j, box[2].begin}, axis, length);
  }
}

/// In C order.
template <class Visit>
void for_each_cell(const Box& box, Visit visit) {
  for (std::int64_t i = box[0].begin; i < box[0].end; ++i) {
    for (std::int64_t j = box[1].begin; j < box[1].end; ++j) {
      for (std::int64_t k = box[2].begin; k < box[2].end; ++k) visit(Index3{i, j, k});
    }
  }
}

template <class From, class To>
void copy_cells(const Box& box, const From* from, const Layout& source, To* to, const Layout& target) {
  for_each_row(box, [&](Index3 first, int axis, std::int64_t length) {
    const From* row = from + source(first);
    To* copy = to + target(first);
    const std::int64_t row_stride = source.strides[axis];
    const std::int64_t copy_stride = target.strides[axis];
    if (row_stride == 1 && copy_stride == 1) {
      for (std::int64_t index = 0; index < length; ++index) copy[index] = static_cast<To>(row[index]);
    } else {
      for (std::int64_t index = 0; index < length; ++index)
        copy[index * copy_stride] = static_cast<To>(row[index * row_stride]);
    }
  });
}

/// Cuts `shape` into boxes of a few megabytes that follow one another in a file of C or Fortran order.
inline std::vector<Box> slabs_of(Index3 shape, bool fortran_order = false) {
  Index3 step{};
  std::int64_t room = std::int64_t{1} << 18;
  for (const int axis : fortran_order ? std::array{0, 1, 2} : std::array{2, 1, 0}) {
    step[axis] = std::clamp<std::int64_t>(room, 1, shape[axis]);
    room /= shape[axis];
  }
  const int slowest = fortran_order ? 2 : 0;
  const int fastest = 2 - slowest;
  std::vector<Box> slabs;
  for (Index3 at{}; at[slowest] < shape[slowest]; at[slowest] += step[slowest]) {
    for (at[1] = 0; at[1] < shape[1]; at[1] += step[1]) {
      for (at[fastest] = 0; at[fastest] < shape[fastest]; at[fastest] += step[fastest]) {
        Box& slab = slabs.emplace_back();
        for (int axis = 0; axis < 3; ++axis)
          slab[axis] = {at[axis], std::min(at[axis] + step[axis], shape[axis])};
      }
    }
  }
  return slabs;
}

}  // namespace triga
