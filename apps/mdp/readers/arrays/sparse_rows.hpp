#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "apps/formats/numpy/number_array.hpp"

namespace triga::mdp {

/// A matrix in a file, in compressed sparse row form.
struct SparseMatrix {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// SciPy's `rows + 1` offsets, or PETSc's `rows` lengths.
  formats::NumberArray row_index;
  bool index_holds_lengths = false;
  formats::NumberArray indices;
  formats::NumberArray values;
};

struct SparseRow {
  /// Not yet checked against the matrix's width.
  std::span<std::int32_t> columns;
  std::span<double> values;
  /// Where the row starts in the matrix's `indices` and `values`.
  std::int64_t first_entry = 0;
};

/// Reads a sparse matrix's rows in order through small buffers, checking their extents.
class SparseRows {
 public:
  /// Skips the entries of the rows before `first_row`.
  SparseRows(SparseMatrix matrix, std::int64_t first_row);

  /// The result lasts until the next call.
  SparseRow next() {
    if (next_end_ == row_ends_.size()) load_row_ends(matrix_.rows);
    const std::int64_t begin = entry_;
    entry_ = row_ends_[next_end_++];
    if (entry_ > buffer_end_) load_entries(begin);
    const auto offset = static_cast<std::size_t>(begin - buffer_begin_);
    const auto length = static_cast<std::size_t>(entry_ - begin);
    return {{columns_.data() + offset, length}, {values_.data() + offset, length}, begin};
  }

 private:
  /// Loads where the next rows end, stopping before `end_row`.
  void load_row_ends(std::int64_t end_row);
  void load_entries(std::int64_t begin);

  SparseMatrix matrix_;
  std::int64_t loaded_rows_ = 0;
  std::vector<std::int64_t> row_ends_;
  std::size_t next_end_ = 0;
  /// Where the next row starts.
  std::int64_t entry_ = 0;
  std::int64_t buffer_begin_ = 0;
  std::int64_t buffer_end_ = 0;
  std::vector<std::int32_t> columns_;
  std::vector<double> values_;
};

}  // namespace triga::mdp
