#pragma once

#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "apps/gemm/block.hpp"
#include "runtime/error.hpp"
#include "runtime/io/file.hpp"

// Blocks of matrices whose columns are stored one after another.

namespace triga::gemm {

template <class T>
std::span<char> bytes_in(std::span<T> values) {
  return {reinterpret_cast<char*>(values.data()), values.size_bytes()};
}

[[noreturn]] void refuse_in_single_precision(const std::string& file, double value);

/// A value of `file` in the precision of the run.
template <class T>
T narrow(double value, const std::string& file) {
  const auto result = static_cast<T>(value);
  if (std::isinf(result) && !std::isinf(value)) refuse_in_single_precision(file, value);
  return result;
}

/// Fills `values` through `read_doubles(first, span)`, which reads the elements from `first` on.
template <class T, class ReadDoubles>
void read_narrowed(std::int64_t first, std::span<T> values, const std::string& file,
                   ReadDoubles read_doubles) {
  if constexpr (std::is_same_v<T, double>) {
    read_doubles(first, values);
  } else {
    constexpr std::size_t batch = 1 << 14;
    std::vector<double> wide;
    for (std::size_t done = 0; done < values.size(); done += batch) {
      wide.resize(std::min(batch, values.size() - done));
      read_doubles(first + static_cast<std::int64_t>(done), std::span(wide));
      for (std::size_t index = 0; index < wide.size(); ++index)
        values[done + index] = narrow<T>(wide[index], file);
    }
  }
}

/// Calls `visit(first, offset, count)` for each run of `block` that is unbroken both in a matrix of `rows`,
/// where it starts at element `first`, and in a copy whose columns are `step` apart.
template <class Visit>
void for_each_run(const Block& block, std::int64_t rows, std::int64_t step, Visit visit) {
  const std::int64_t first = block.columns.begin * rows + block.rows.begin;
  if (block.rows.size() == rows && step == rows) return visit(first, 0, block.size());
  for (std::int64_t column = 0; column < block.columns.size(); ++column) {
    visit(first + column * rows, column * step, block.rows.size());
  }
}

/// Fills `panel` from a matrix of `rows`, through `read_run(first, span)`.
template <class T, class ReadRun>
void read_columns(const Panel<T>& panel, std::int64_t rows, ReadRun read_run) {
  const auto read_into = [&](const Panel<T>& target) {
    for_each_run(target.block, rows, target.column_step,
                 [&](std::int64_t first, std::int64_t offset, std::int64_t count) {
                   read_run(first, std::span<T>(target.first + offset, count));
                 });
  };
  if (panel.row_step == 1) return read_into(panel);

  // Transposing goes through a strip that stays in the cache, and is wide enough to fill cache lines.
  constexpr std::int64_t strip_size = 1 << 15;
  const std::int64_t height = std::min(panel.block.rows.size(), strip_size / 16);
  const std::int64_t width = std::min(panel.block.columns.size(), strip_size / height);
  std::vector<T> numbers(height * width);
  for (std::int64_t across = 0; across * width < panel.block.columns.size(); ++across) {
    for (std::int64_t down = 0; down * height < panel.block.rows.size(); ++down) {
      const Block block{tile_of(panel.block.rows, down, height), tile_of(panel.block.columns, across, width)};
      const auto strip = Panel<T>::by_columns(block, numbers.data());
      read_into(strip);
      for (auto row = block.rows.begin; row < block.rows.end; ++row) {
        for (auto column = block.columns.begin; column < block.columns.end; ++column) {
          panel(row, column) = strip(row, column);
        }
      }
    }
  }
}

/// Calls `move(offset in the file, part of numbers)` for what `block`, whose `numbers` lie column by column,
/// has in common with `stored`, which starts in the file at byte `start`.
template <class Byte, class Move>
void match_columns(std::int64_t start, const Block& stored, const Block& block, std::span<Byte> numbers,
                   Move move) {
  const std::int64_t width = std::ssize(numbers) / block.size();
  const Block part = block.overlap(stored);
  const std::int64_t skipped =
      (part.columns.begin - block.columns.begin) * block.rows.size() + part.rows.begin - block.rows.begin;
  for_each_run(part.shifted(-stored.rows.begin, -stored.columns.begin), stored.rows.size(), block.rows.size(),
               [&](std::int64_t first, std::int64_t offset, std::int64_t count) {
                 move(start + first * width, numbers.subspan((skipped + offset) * width, count * width));
               });
}

inline void write_columns(const io::File& file, std::int64_t start, const Block& stored, const Block& block,
                          std::span<const char> numbers) {
  match_columns(start, stored, block, numbers,
                [&](std::int64_t offset, auto run) { file.write_at(offset, run); });
}

inline void read_back_columns(const io::File& file, std::int64_t start, const Block& stored,
                              const Block& block, std::span<char> numbers) {
  match_columns(start, stored, block, numbers, [&](std::int64_t offset, auto run) {
    if (file.read_at(offset, run) != run.size()) throw Error(file.name() + ": was cut short during the run");
  });
}

}  // namespace triga::gemm
