#include "apps/sparse/analysis/matching.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include <utility>

#include "runtime/interruption.hpp"
#include "runtime/support/numbers.hpp"

namespace triga::sparse {
namespace {

/// The assignment problem with the costs -log2 |a_ij|. Row and column potentials keep every reduced cost,
/// cost - row's - column's, at 0 or above, and at 0 for matched entries.
class Assignment {
 public:
  explicit Assignment(const SparseMatrix& matrix)
      : row_potentials(matrix.size, infinity),
        column_potentials(matrix.size, infinity),
        column_of(matrix.size, -1),
        matrix_(matrix),
        costs_(matrix.values.size()),
        row_of_(matrix.size, -1),
        distances_(matrix.size, infinity),
        reached_from_(matrix.size) {
    for_each_entry([&](Index row, Index /*column*/, std::int64_t at) {
      costs_[at] = -std::log2(std::abs(matrix.values[at]));
      row_potentials[row] = std::min(row_potentials[row], costs_[at]);
    });
    for_each_entry([&](Index row, Index column, std::int64_t at) {
      column_potentials[column] = std::min(column_potentials[column], costs_[at] - row_potentials[row]);
    });
    // Among equals the diagonal is best, because it keeps a symmetric pattern.
    for (const bool only_diagonal : {true, false}) {
      for_each_entry([&](Index row, Index column, std::int64_t at) {
        if ((only_diagonal && row != column) || column_of[row] >= 0 || row_of_[column] >= 0) return;
        if (reduced_cost(row, at) > 0) return;
        column_of[row] = column;
        row_of_[column] = row;
      });
    }
  }

  /// Dijkstra's search for the nearest free column. Returns whether there is one.
  bool augment(Index root) {
    throw_if_stopped();
    Nearest free;
    scan(root, 0, free);
    while (!level_.empty() || !heap_.empty()) {
      const auto [distance, column] = take_nearest();
      if (distance >= free.distance) break;
      if (distance > distances_[column]) continue;
      settled_.emplace_back(distance, column);
      distances_[column] = -infinity;
      scan(row_of_[column], distance, free);
    }
    if (free.column >= 0) {
      row_potentials[root] += free.distance;
      for (const auto& [distance, column] : settled_) {
        row_potentials[row_of_[column]] += free.distance - distance;
        column_potentials[column] -= free.distance - distance;
      }
      for (Index column = free.column; column >= 0;) {
        row_of_[column] = reached_from_[column];
        column = std::exchange(column_of[reached_from_[column]], column);
      }
    }
    for (const Index column : touched_) distances_[column] = infinity;
    touched_.clear();
    settled_.clear();
    heap_.clear();
    level_.clear();
    next_in_level_ = 0;
    return free.column >= 0;
  }

  std::vector<double> row_potentials, column_potentials;
  std::vector<Index> column_of;

 private:
  struct Nearest {
    double distance = infinity;
    Index column = -1;
  };

  template <class Visit>
  void for_each_entry(Visit visit) const {
    for (Index row = 0; row < matrix_.size; ++row) {
      for (std::int64_t at = matrix_.row_starts[row]; at < matrix_.row_starts[row + 1]; ++at)
        visit(row, matrix_.columns[at], at);
    }
  }

  [[nodiscard]] double reduced_cost(Index row, std::int64_t at) const {
    // Rounding must not turn ties into differences, each of which would prolong a search.
    constexpr double tie = 1e-10;
    const double cost = costs_[at] - row_potentials[row] - column_potentials[matrix_.columns[at]];
    return cost < tie ? 0 : cost;
  }

  void scan(Index row, double distance, Nearest& free) {
    for (std::int64_t at = matrix_.row_starts[row]; at < matrix_.row_starts[row + 1]; ++at) {
      const Index column = matrix_.columns[at];
      const double further = distance + reduced_cost(row, at);
      if (further >= free.distance || further >= distances_[column]) continue;
      reached_from_[column] = row;
      if (row_of_[column] < 0) {
        free = {further, column};
        continue;
      }
      distances_[column] = further;
      touched_.push_back(column);
      (further == distance ? level_ : heap_).emplace_back(further, column);
      if (further != distance) std::ranges::push_heap(heap_, std::greater());
    }
  }

  std::pair<double, Index> take_nearest() {
    if (level_.empty()) {
      std::ranges::pop_heap(heap_, std::greater());
      const auto nearest = heap_.back();
      heap_.pop_back();
      return nearest;
    }
    const auto nearest = level_[next_in_level_++];
    if (next_in_level_ == level_.size()) {
      level_.clear();
      next_in_level_ = 0;
    }
    return nearest;
  }

  const SparseMatrix& matrix_;
  std::vector<double> costs_;
  std::vector<Index> row_of_;
  std::vector<double> distances_;
  std::vector<Index> reached_from_, touched_;
  /// Columns at the current distance wait in `level_`, in the order in which they were reached.
  std::vector<std::pair<double, Index>> heap_, level_, settled_;
  std::size_t next_in_level_ = 0;
};

Scaling scaling_from(const SparseMatrix& matrix, std::vector<double> rows, std::vector<double> columns,
                     bool symmetric) {
  for (Index index = 0; symmetric && index < matrix.size; ++index)
    rows[index] = columns[index] = (rows[index] + columns[index]) / 2;
  // Potentials can add up along a chain until they leave the range of a double.
  constexpr double widest = 700;
  const auto is_wild = [](double exponent) { return std::abs(exponent) > widest; };
  if (std::ranges::any_of(rows, is_wild) || std::ranges::any_of(columns, is_wild))
    return equilibrate(matrix, no_scaling(matrix.size), symmetric);
  std::ranges::transform(rows, rows.begin(), power_of_two);
  std::ranges::transform(columns, columns.begin(), power_of_two);
  return {std::move(rows), std::move(columns)};
}

}  // namespace

Matching match(const SparseMatrix& matrix, bool symmetric) {
  Assignment assignment(matrix);
  for (Index row = 0; row < matrix.size; ++row) {
    if (assignment.column_of[row] < 0 && !assignment.augment(row)) return {.unmatched_row = row};
  }
  return {std::move(assignment.column_of), scaling_from(matrix, std::move(assignment.row_potentials),
                                                        std::move(assignment.column_potentials), symmetric)};
}

std::vector<Index> pair_up(const SparseMatrix& matrix, const Matching& matching, double weak) {
  std::vector<double> strengths = diagonal_of(matrix);
  for (Index index = 0; index < matrix.size; ++index)
    strengths[index] =
        std::abs(matching.scaling.rows[index] * strengths[index] * matching.scaling.rows[index]);
  std::vector<Index> partners(matrix.size, -1);
  std::vector<bool> seen(matrix.size);
  std::vector<Index> cycle;
  for (Index start = 0; start < matrix.size; ++start) {
    cycle.clear();
    for (Index index = start; !seen[index]; index = matching.columns[index]) {
      seen[index] = true;
      cycle.push_back(index);
    }
    // If one is left over, let it be the one that best stands alone.
    const auto strongest = std::ranges::max_element(cycle, {}, [&](Index index) { return strengths[index]; });
    if (!cycle.empty()) std::rotate(cycle.begin(), strongest + 1, cycle.end());
    for (std::size_t at = 0; at + 1 < cycle.size(); at += 2) {
      if (std::min(strengths[cycle[at]], strengths[cycle[at + 1]]) >= weak) continue;
      partners[cycle[at]] = cycle[at + 1];
      partners[cycle[at + 1]] = cycle[at];
    }
  }
  return partners;
}

}  // namespace triga::sparse
