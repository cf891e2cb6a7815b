#include "apps/sparse/sparse_matrix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/error.hpp"

namespace triga::sparse {
namespace {

/// A counting sort into rows. `for_each(put)` calls `put(row, column, value)` for every entry, in the order
/// that they are to have within a row.
template <class ForEach>
SparseMatrix sort_into_rows(Index size, ForEach for_each) {
  SparseMatrix matrix{.size = size, .row_starts = std::vector<std::int64_t>(std::size_t{2} + size)};
  auto& starts = matrix.row_starts;
  for_each([&](Index row, Index /*column*/, double /*value*/) { ++starts[std::size_t{2} + row]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  matrix.columns.resize(starts.back());
  matrix.values.resize(starts.back());
  for_each([&](Index row, Index column, double value) {
    const std::int64_t place = starts[row + 1]++;
    matrix.columns[place] = column;
    matrix.values[place] = value;
  });
  starts.pop_back();
  return matrix;
}

void add_duplicates(SparseMatrix& matrix) {
  std::int64_t kept = 0;
  for (Index row = 0; row < matrix.size; ++row) {
    const std::int64_t first = std::exchange(matrix.row_starts[row], kept);
    for (std::int64_t at = first; at < matrix.row_starts[row + 1]; ++at) {
      if (at > first && matrix.columns[at] == matrix.columns[kept - 1]) {
        matrix.values[kept - 1] += matrix.values[at];
      } else {
        matrix.columns[kept] = matrix.columns[at];
        matrix.values[kept++] = matrix.values[at];
      }
    }
  }
  matrix.row_starts.back() = kept;
  matrix.columns.resize(kept);
  matrix.values.resize(kept);
}

}  // namespace

SparseMatrix from_entries(Index size, std::span<const Entry> entries) {
  for (const auto& [row, column, value] : entries) {
    if (std::min(row, column) < 0 || std::max(row, column) >= size)
      throw InputError(fmt::format("a matrix of size {} has no entry ({}, {})", size, row, column));
  }
  SparseMatrix matrix = transposed(sort_into_rows(size, [&](auto put) {
    for (const Entry& entry : entries) put(entry.column, entry.row, entry.value);
  }));
  add_duplicates(matrix);
  return matrix;
}

void validate(const SparseMatrix& matrix) {
  const auto& starts = matrix.row_starts;
  if (matrix.size < 0 || std::ssize(starts) != std::int64_t{matrix.size} + 1 || starts.front() != 0 ||
      !std::ranges::is_sorted(starts) || std::ssize(matrix.columns) != starts.back() ||
      std::ssize(matrix.values) != starts.back()) {
    throw InputError("the row starts of the sparse matrix do not fit its size, columns and values");
  }
  for (Index row = 0; row < matrix.size; ++row) {
    Index previous = -1;
    for (std::int64_t at = starts[row]; at < starts[row + 1]; ++at) {
      const Index column = matrix.columns[at];
      if (column <= previous || column >= matrix.size)
        throw InputError(fmt::format("the columns of row {} must rise, within the matrix", row + 1));
      if (!std::isfinite(matrix.values[at]))
        throw InputError(fmt::format("row {}, column {} is {}", row + 1, column + 1, matrix.values[at]));
      previous = column;
    }
  }
}

SparseMatrix transposed(const SparseMatrix& matrix) {
  return sort_into_rows(matrix.size, [&](auto put) {
    for (Index row = 0; row < matrix.size; ++row) {
      for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at)
        put(matrix.columns[at], row, matrix.values[at]);
    }
  });
}

bool is_symmetric(const SparseMatrix& matrix) {
  // Going down the rows meets the mirrors of each row's entries from left to right.
  std::vector<std::int64_t> next(matrix.row_starts);
  for (Index row = 0; row < matrix.size; ++row) {
    for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at) {
      if (matrix.values[at] == 0) continue;
      const std::int64_t end = matrix.row_starts[matrix.columns[at] + 1];
      std::int64_t& mirror = next[matrix.columns[at]];
      while (mirror < end && matrix.values[mirror] == 0) ++mirror;
      if (mirror == end || matrix.columns[mirror] != row || matrix.values[mirror] != matrix.values[at])
        return false;
      ++mirror;
    }
  }
  return true;
}

SparseMatrix submatrix(const SparseMatrix& matrix, std::span<const Index> kept) {
  SparseMatrix part{.size = static_cast<Index>(kept.size())};
  std::vector<Index> place(matrix.size, -1);
  for (Index index = 0; index < part.size; ++index) place[kept[index]] = index;
  for (const Index row : kept) {
    for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at) {
      if (place[matrix.columns[at]] < 0) continue;
      part.columns.push_back(place[matrix.columns[at]]);
      part.values.push_back(matrix.values[at]);
    }
    part.row_starts.push_back(std::ssize(part.columns));
  }
  return part;
}

void multiply(const SparseMatrix& matrix, std::span<const double> x, std::span<double> y) {
  for (Index row = 0; row < matrix.size; ++row) {
    double sum = 0;
    for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at)
      sum += matrix.values[at] * x[matrix.columns[at]];
    y[row] = sum;
  }
}

double infinity_norm(const SparseMatrix& matrix) {
  double norm = 0;
  for (Index row = 0; row < matrix.size; ++row) {
    double sum = 0;
    for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at)
      sum += std::abs(matrix.values[at]);
    norm = std::max(norm, sum);
  }
  return norm;
}

}  // namespace triga::sparse
