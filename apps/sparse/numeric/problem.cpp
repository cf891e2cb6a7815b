#include "apps/sparse/numeric/problem.hpp"

#include <algorithm>
#include <numeric>

namespace triga::sparse {

Problem::Problem(const SparseMatrix& matrix, const Analysis& analysed, const Scaling& scaling, Method chosen,
                 PivotRule pivoting)
    : analysis(analysed), tree(analysed.tree), method(chosen), rule(pivoting) {
  const std::vector<Index> row_places = inverse_of(analysis.rows);
  const std::vector<Index> column_places = inverse_of(analysis.columns);
  const auto for_each_entry = [&](auto put) {
    for (Index row = 0; row < matrix.size; ++row) {
      const Index i = row_places[row];
      for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at) {
        const Index j = column_places[matrix.columns[at]];
        if (std::min(i, j) >= analysis.interior || !analysis.singletons.is_factored(row, matrix.columns[at]))
          continue;
        // Of a symmetric matrix the rows are taken for the columns, which keeps the writes together.
        if (!is_symmetric()) {
          put(i >= j ? lower : upper, std::min(i, j), std::max(i, j), row, at);
        } else if (j >= i) {
          put(lower, i, j, row, at);
        }
      }
    }
  };
  lower.starts.resize(std::size_t{2} + matrix.size);
  upper.starts.resize(is_symmetric() ? 1 : lower.starts.size());
  for_each_entry(
      [](Arrowheads& arrows, Index first, auto... /*rest*/) { ++arrows.starts[std::size_t{2} + first]; });
  for (Arrowheads* arrows : {&lower, &upper}) {
    std::partial_sum(arrows->starts.begin(), arrows->starts.end(), arrows->starts.begin());
    arrows->others.resize(arrows->starts.back());
    arrows->values.resize(arrows->starts.back());
  }
  for_each_entry([&](Arrowheads& arrows, Index first, Index other, Index row, std::int64_t at) {
    const std::int64_t place = arrows.starts[first + 1]++;
    arrows.others[place] = other;
    arrows.values[place] = scaling.scaled(matrix, row, at);
  });
}

double flops_of_front(Method method, double size, double pivots) {
  const auto squares_up_to = [](double last) { return last * (last + 1) * (2 * last + 1) / 6; };
  return (method == Method::lu ? 2 : 1) * (squares_up_to(size) - squares_up_to(size - pivots));
}

std::int64_t nonzeros_of_front(Method method, std::int64_t size, std::int64_t pivots) {
  const std::int64_t both = pivots * (2 * size - pivots);
  return method == Method::lu ? both : (both + pivots) / 2;
}

void FactorStatistics::count_front(Method method, std::int64_t size, std::int64_t pivots) {
  nonzeros += nonzeros_of_front(method, size, pivots);
  flops += flops_of_front(method, size, pivots);
  largest_front = std::max(largest_front, size);
}

void FactorStatistics::count_pivots(const Elimination& elimination) {
  negative += elimination.negative;
  smallest_pivot = std::min(smallest_pivot, elimination.smallest_pivot);
}

void FactorStatistics::add(const FactorStatistics& other) {
  nonzeros += other.nonzeros;
  flops += other.flops;
  largest_front = std::max(largest_front, other.largest_front);
  delayed += other.delayed;
  negative += other.negative;
  smallest_pivot = std::min(smallest_pivot, other.smallest_pivot);
  if (other.failed >= 0 && (failed < 0 || other.failed < failed)) failed = other.failed;
}

}  // namespace triga::sparse
