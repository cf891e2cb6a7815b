#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime/support/index_range.hpp"

namespace triga::gemm {

/// Part `index` of `whole` when that is cut every `size` indices.
constexpr IndexRange tile_of(IndexRange whole, std::int64_t index, std::int64_t size) {
  return {whole.begin + index * size, std::min(whole.end, whole.begin + (index + 1) * size)};
}

/// A rectangle of a matrix.
struct Block {
  IndexRange rows;
  IndexRange columns;

  [[nodiscard]] constexpr bool empty() const { return rows.empty() || columns.empty(); }
  [[nodiscard]] constexpr std::int64_t size() const { return rows.size() * columns.size(); }
  [[nodiscard]] constexpr Block transposed() const { return {columns, rows}; }
  [[nodiscard]] constexpr Block shifted(std::int64_t down, std::int64_t right) const {
    return {{rows.begin + down, rows.end + down}, {columns.begin + right, columns.end + right}};
  }
  [[nodiscard]] constexpr Block overlap(const Block& other) const {
    return {{std::max(rows.begin, other.rows.begin), std::min(rows.end, other.rows.end)},
            {std::max(columns.begin, other.columns.begin), std::min(columns.end, other.columns.end)}};
  }
  friend constexpr bool operator==(const Block&, const Block&) = default;
};

/// The rows in a grid of `parts` equal blocks. They are as nearly square as can be, because a block of C
/// needs as much of A and B as it has rows and columns.
constexpr std::int64_t grid_height(const Block& whole, std::int64_t parts) {
  const auto input_needed = [&](std::int64_t down) {
    return divide_up(whole.rows.size(), down) + divide_up(whole.columns.size(), parts / down);
  };
  std::int64_t best = 1;
  for (std::int64_t small = 1; small * small <= parts; ++small) {
    for (const std::int64_t down : {small, parts / small}) {
      if (parts % small == 0 && input_needed(down) < input_needed(best)) best = down;
    }
  }
  return best;
}

/// Part `index` of that grid, counted down its columns.
constexpr Block grid_part(const Block& whole, std::int64_t index, std::int64_t parts) {
  const std::int64_t best = grid_height(whole, parts);
  return {even_part(whole.rows, index % best, best), even_part(whole.columns, index / best, parts / best)};
}

/// Where the elements of a block lie in memory.
template <class T>
struct Panel {
  Block block;
  T* first = nullptr;
  std::int64_t row_step = 1;
  std::int64_t column_step = 0;

  static Panel by_columns(const Block& block, T* first) { return {block, first, 1, block.rows.size()}; }
  static Panel by_rows(const Block& block, T* first) { return {block, first, block.columns.size(), 1}; }

  /// By the indices of the whole matrix.
  T& operator()(std::int64_t row, std::int64_t column) const {
    return first[(row - block.rows.begin) * row_step + (column - block.columns.begin) * column_step];
  }
  [[nodiscard]] Panel transposed() const { return {block.transposed(), first, column_step, row_step}; }
  [[nodiscard]] Panel shifted(std::int64_t down, std::int64_t right) const {
    return {block.shifted(down, right), first, row_step, column_step};
  }
  [[nodiscard]] Panel part(const Block& inner) const {
    return {inner, &(*this)(inner.rows.begin, inner.columns.begin), row_step, column_step};
  }
};

}  // namespace triga::gemm
