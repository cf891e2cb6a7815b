#include "apps/sparse/analysis/singletons.hpp"

#include <algorithm>
#include <utility>

#include "apps/sparse/analysis/graph.hpp"

namespace triga::sparse {
namespace {

std::span<const Index> columns_of(const SparseMatrix& matrix, Index row) {
  return std::span(matrix.columns)
      .subspan(matrix.row_starts[row], matrix.row_starts[row + 1] - matrix.row_starts[row]);
}

/// Takes a column with one entry left, and that entry's row, for as long as there is one. Returns the rows.
std::vector<Index> peel(const SparseMatrix& matrix, std::span<const Index> row_of_column,
                        std::span<const Index> taken_columns) {
  std::vector<Index> counts(matrix.size);
  for (const Index column : matrix.columns) ++counts[column];
  for (const Index column : taken_columns) counts[column] = 0;
  std::vector<Index> rows;
  for (Index column = 0; column < matrix.size; ++column) {
    if (counts[column] == 1) rows.push_back(row_of_column[column]);
  }
  for (std::size_t next = 0; next < rows.size(); ++next) {
    for (const Index column : columns_of(matrix, rows[next])) {
      if (--counts[column] == 1) rows.push_back(row_of_column[column]);
    }
  }
  return rows;
}

/// The steps of substitution. Each leaves out the entries that are in the factor.
struct Substitution {
  const SparseMatrix& matrix;
  const Singletons& singletons;

  [[nodiscard]] double pivot(Index row) const {
    const auto columns = columns_of(matrix, row);
    const auto found = std::ranges::lower_bound(columns, singletons.column_of_row[row]);
    return matrix.values[matrix.row_starts[row] + (found - columns.begin())];
  }

  [[nodiscard]] double product(Index row, std::span<const double> x) const {
    double sum = 0;
    for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at) {
      if (!singletons.is_factored(row, matrix.columns[at])) sum += matrix.values[at] * x[matrix.columns[at]];
    }
    return sum;
  }

  void subtract_row(Index row, double factor, std::span<double> b) const {
    for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at) {
      if (!singletons.is_factored(row, matrix.columns[at]))
        b[matrix.columns[at]] -= factor * matrix.values[at];
    }
  }
};

}  // namespace

Singletons find_singletons(const SparseMatrix& matrix, std::span<const Index> column_of_row) {
  constexpr std::size_t few_entries = 1000;
  Singletons found{.trailing = peel(matrix, inverse_of(column_of_row), {})};
  const auto short_row = std::ranges::adjacent_find(
      matrix.row_starts, [](std::int64_t start, std::int64_t end) { return end == start + 1; });
  if (short_row != matrix.row_starts.end()) {
    found.leading = peel(transposed(matrix), column_of_row, found.trailing);
    const std::vector<Index> row_of_column = inverse_of(column_of_row);
    for (Index& column : found.leading) column = row_of_column[column];
  }
  if (found.leading.empty() && found.trailing.empty()) return {};
  found.column_of_row.assign(column_of_row.begin(), column_of_row.end());
  found.is_core_column.assign(matrix.size, true);
  for (const Index row : found.leading) found.is_core_column[column_of_row[row]] = false;
  for (const Index row : found.trailing) found.is_core_column[column_of_row[row]] = false;
  std::size_t spared = 0;
  for (Index row = 0; row < matrix.size; ++row) {
    for (const Index column : columns_of(matrix, row)) spared += found.is_factored(row, column) ? 0 : 1;
  }
  return spared > few_entries ? std::move(found) : Singletons{};
}

SparseMatrix factored_part(const SparseMatrix& matrix, const Singletons& singletons) {
  SparseMatrix part{.size = matrix.size};
  for (Index row = 0; row < matrix.size; ++row) {
    for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at) {
      if (!singletons.is_factored(row, matrix.columns[at])) continue;
      part.columns.push_back(matrix.columns[at]);
      part.values.push_back(matrix.values[at]);
    }
    part.row_starts.push_back(std::ssize(part.columns));
  }
  return part;
}

void substitute_before(const SparseMatrix& matrix, const Singletons& singletons, bool transposes,
                       std::span<double> b) {
  const Substitution step{matrix, singletons};
  if (transposes) {
    for (const Index row : singletons.trailing)
      step.subtract_row(row, b[singletons.column_of_row[row]] / step.pivot(row), b);
    return;
  }
  std::vector<double> x(matrix.size);
  for (const Index row : singletons.leading) {
    b[row] -= step.product(row, x);
    x[singletons.column_of_row[row]] = b[row] / step.pivot(row);
  }
  for (Index row = 0; row < matrix.size; ++row) {
    if (singletons.is_core_row(row)) b[row] -= step.product(row, x);
  }
}

void substitute_after(const SparseMatrix& matrix, const Singletons& singletons, bool transposes,
                      std::span<double> b, std::span<double> x) {
  const Substitution step{matrix, singletons};
  if (!transposes) {
    for (std::size_t index = singletons.trailing.size(); index-- > 0;) {
      const Index row = singletons.trailing[index];
      x[singletons.column_of_row[row]] = (b[row] - step.product(row, x)) / step.pivot(row);
    }
    return;
  }
  for (Index row = 0; row < matrix.size; ++row) {
    if (singletons.is_core_row(row)) step.subtract_row(row, x[row], b);
  }
  for (std::size_t index = singletons.leading.size(); index-- > 0;) {
    const Index row = singletons.leading[index];
    x[row] = b[singletons.column_of_row[row]] / step.pivot(row);
    step.subtract_row(row, x[row], b);
  }
}

}  // namespace triga::sparse
