#include "apps/mdp/readers/arrays/sparse_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace triga::mdp {
namespace {

constexpr std::int64_t rows_per_read = 1 << 13;
constexpr std::int64_t entries_per_read = 1 << 14;

/// Drops `used` values from the front of `buffer`, and fills it up to `size` from element `next` of `array`.
template <typename Value>
void slide(std::vector<Value>& buffer, std::int64_t used, std::int64_t size, formats::NumberArray& array,
           std::int64_t next) {
  const std::int64_t left = std::ssize(buffer) - used;
  if (used > 0) std::copy(buffer.begin() + used, buffer.end(), buffer.begin());
  buffer.resize(size);
  array.read(next, std::span(buffer).subspan(left));
}

}  // namespace

SparseRows::SparseRows(SparseMatrix matrix, std::int64_t first_row) : matrix_(std::move(matrix)) {
  if (matrix_.index_holds_lengths) {
    while (loaded_rows_ < first_row) {
      load_row_ends(first_row);
      entry_ = row_ends_.back();
    }
    next_end_ = row_ends_.size();
  } else {
    loaded_rows_ = first_row;
    matrix_.row_index.read(first_row, {&entry_, 1});
    if (entry_ < 0 || entry_ > (first_row == 0 ? 0 : matrix_.values.size())) {
      matrix_.row_index.fail(fmt::format("row {} cannot start at entry {}", first_row, entry_));
    }
  }
  buffer_begin_ = buffer_end_ = entry_;
}

void SparseRows::load_row_ends(std::int64_t end_row) {
  const std::int64_t entries = matrix_.values.size();
  const bool holds_lengths = matrix_.index_holds_lengths;
  row_ends_.resize(std::min(rows_per_read, end_row - loaded_rows_));
  matrix_.row_index.read(loaded_rows_ + (holds_lengths ? 0 : 1), row_ends_);
  next_end_ = 0;

  std::int64_t begin = entry_;
  for (std::int64_t& end : row_ends_) {
    const std::int64_t base = holds_lengths ? begin : 0;
    if (end < begin - base || end > entries - base) {
      matrix_.row_index.fail(fmt::format("row {} starts at entry {} of {}, and cannot {} {}", loaded_rows_,
                                         begin, entries, holds_lengths ? "have the length" : "end at entry",
                                         end));
    }
    begin = end += base;
    ++loaded_rows_;
  }
  if (loaded_rows_ == matrix_.rows && begin != entries) {
    matrix_.row_index.fail(fmt::format("the rows hold {} entries, but the matrix has {}", begin, entries));
  }
}

void SparseRows::load_entries(std::int64_t begin) {
  const std::int64_t end = std::min(std::max(entry_, buffer_end_ + entries_per_read), matrix_.values.size());
  slide(columns_, begin - buffer_begin_, end - begin, matrix_.indices, buffer_end_);
  slide(values_, begin - buffer_begin_, end - begin, matrix_.values, buffer_end_);
  buffer_begin_ = begin;
  buffer_end_ = end;
}

}  // namespace triga::mdp
