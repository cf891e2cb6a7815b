#include "codelets/sparse/elimination.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "runtime/kernel/instruction_set.hpp"

namespace triga::sparse {
namespace {

/// Columns are halved down to this many, so that most of the work is products of blocks.
constexpr int narrow = 4;

int middle(int first, int end) {
  return first + ((end - first) / 2 + narrow - 1) / narrow * narrow;
}

[[gnu::always_inline]] inline double largest(const double* x, int first, int end) {
  double found = 0;
#pragma omp simd reduction(max : found)
  for (int i = first; i < end; ++i) found = std::abs(x[i]) > found ? std::abs(x[i]) : found;
  return found;
}

[[gnu::always_inline]] inline void subtract(double* y, double factor, const double* x, int first, int end) {
#pragma omp simd
  for (int i = first; i < end; ++i) y[i] -= factor * x[i];
}

[[gnu::always_inline]] inline void scale(double* x, double factor, int first, int end) {
  for (int i = first; i < end; ++i) x[i] *= factor;
}

/// One of the entries from `first` on has it.
int find_magnitude(const double* x, int first, double magnitude) {
  while (std::abs(x[first]) != magnitude) ++first;
  return first;
}

void count_pivot(Elimination& done, double pivot) {
  ++done.pivots;
  done.negative += pivot < 0 ? 1 : 0;
  done.smallest_pivot = std::min(done.smallest_pivot, std::abs(pivot));
}

[[gnu::always_inline]] inline void cholesky_by_columns(View panel, int end, Elimination& done) {
  for (int k = done.pivots; k < end; ++k) {
    double* column = panel.column(k);
    const double pivot = column[k];
    if (!(pivot > least_pivot)) return;
    count_pivot(done, pivot);
    column[k] = std::sqrt(pivot);
    scale(column, 1 / column[k], k + 1, panel.rows);
    for (int j = k + 1; j < end; ++j) subtract(panel.column(j), column[j], column, j, panel.rows);
  }
}

void cholesky_by_halves(View panel, int end, Elimination& done) {
  const int first = done.pivots;
  if (end - first <= narrow) return Multiversioned<cholesky_by_columns>::call(panel, end, done);
  const int half = middle(first, end);
  cholesky_by_halves(panel, half, done);
  if (done.pivots < half) return;
  const View below = panel.block(half, first, panel.rows - half, half - first);
  dense::subtract_lower(below, below, 1, panel.block(half, half, panel.rows - half, end - half));
  cholesky_by_halves(panel, end, done);
}

struct LuPanel {
  View panel, right;
  PivotRule rule;
  std::int32_t *rows, *columns;
  Elimination done;

  void swap_rows(int a, int b) const {
    if (a == b) return;
    for (int j = 0; j < panel.columns; ++j) std::swap(panel(a, j), panel(b, j));
    std::swap_ranges(right.column(a), right.column(a) + right.rows, right.column(b));
    std::swap(rows[a], rows[b]);
  }

  void swap_columns(int a, int b) const {
    if (a == b) return;
    std::swap_ranges(panel.column(a), panel.column(a) + panel.rows, panel.column(b));
    std::swap(columns[a], columns[b]);
  }

  /// Applies the pivots from `first_pivot` on to the columns from `first` up to `end`.
  void update(int first_pivot, int first, int end) const {
    const int last = done.pivots;
    const int count = last - first_pivot;
    if (count == 0) return;
    const View top = panel.block(first_pivot, first, count, end - first);
    dense::solve_triangular({.unit = true}, panel.block(first_pivot, first_pivot, count, count), top);
    dense::multiply(-1, panel.block(last, first_pivot, panel.rows - last, count), false, top, false, 1,
                    panel.block(last, first, panel.rows - last, end - first));
  }
};

[[gnu::always_inline]] inline void lu_by_columns(LuPanel& lu, int end) {
  const View panel = lu.panel;
  for (int untried = end; lu.done.pivots < untried;) {
    const int k = lu.done.pivots;
    double* column = panel.column(k);
    const double best = largest(column, k, panel.columns);
    const double least = lu.rule.threshold * largest(column, panel.columns, lu.rule.tested_rows);
    if (!(best >= least && best > least_pivot)) {
      lu.swap_columns(k, --untried);
      continue;
    }
    // An exchange costs time, and gains little over a diagonal that is nearly as large.
    if (!(std::abs(column[k]) >= std::max(least, best * std::max(0.5, lu.rule.threshold))))
      lu.swap_rows(k, find_magnitude(column, k, best));
    count_pivot(lu.done, std::abs(column[k]));
    scale(column, 1 / column[k], k + 1, panel.rows);
    for (int j = k + 1; j < end; ++j) subtract(panel.column(j), panel(k, j), column, k + 1, panel.rows);
  }
}

/// Tries each column up to `end` once. Those that fail end up last, and have every update.
void lu_by_halves(LuPanel& lu, int end) {
  const int first = lu.done.pivots;
  if (end - first <= narrow) return Multiversioned<lu_by_columns>::call(lu, end);
  const int half = middle(first, end);
  lu_by_halves(lu, half);
  lu.update(first, half, end);
  const int second = lu.done.pivots;
  const int failed = half - second;
  for (int moved = 0; moved < std::min(failed, end - half); ++moved)
    lu.swap_columns(second + moved, end - 1 - moved);
  lu_by_halves(lu, end - failed);
  lu.update(second, end - failed, end);
}

/// Threshold rook pivoting (Foster, J. Comput. Appl. Math. 86, 1997), with every entry kept up to date.
[[gnu::always_inline]] inline void lu_by_rooks(LuPanel& lu) {
  const View panel = lu.panel;
  const View right = lu.right;
  for (int k = 0; k < panel.columns; ++k) {
    const auto rest_of_row = [&](int i) {
      return largest(right.column(i), 0, lu.rule.tested_rows - panel.columns);
    };
    double best = least_pivot;
    std::pair place{-1, -1};
    for (int j = k; j < panel.columns; ++j) {
      const double* column = panel.column(j);
      const double found = largest(column, k, panel.columns);
      if (!(found > best) || found < lu.rule.threshold * largest(column, panel.columns, lu.rule.tested_rows))
        continue;
      const int i = find_magnitude(column, k, found);
      double in_row = rest_of_row(i);
      for (int other = k; other < panel.columns; ++other)
        in_row = std::max(in_row, std::abs(panel(i, other)));
      if (found < lu.rule.threshold * in_row) continue;
      best = found;
      place = {i, j};
    }
    if (place.first < 0) return;
    lu.swap_rows(k, place.first);
    lu.swap_columns(k, place.second);
    count_pivot(lu.done, best);
    double* column = panel.column(k);
    scale(column, 1 / column[k], k + 1, panel.rows);
    for (int j = k + 1; j < panel.columns; ++j) {
      subtract(panel.column(j), panel(k, j), column, k + 1, panel.rows);
      subtract(right.column(j), column[j], right.column(k), 0, right.rows);
    }
  }
}

/// Pivots are sought in a window of columns that have every update so far. It grows by a block at a time, and
/// keeps the columns that have failed, so in the end any two can form a pair.
struct LdltPanel {
  View panel, scaled;
  PivotRule rule;
  std::int32_t* rows;
  double* inverse;
  int window_end = 0;
  Elimination done;

  [[nodiscard]] double at(int i, int j) const { return panel(std::max(i, j), std::min(i, j)); }

  /// For a <= b.
  void swap(int a, int b) const {
    if (a == b) return;
    for (int j = 0; j < a; ++j) std::swap(panel(a, j), panel(b, j));
    for (int i = a + 1; i < b; ++i) std::swap(panel(i, a), panel(b, i));
    std::swap_ranges(panel.column(a) + b + 1, panel.column(a) + panel.rows, panel.column(b) + b + 1);
    std::swap(panel(a, a), panel(b, b));
    std::swap(rows[a], rows[b]);
  }

  /// The row in the window of the largest entry of column j, other than j and `left_out`; j if all are 0.
  [[nodiscard]] std::pair<int, double> partner_of(int j, int left_out) const {
    std::pair<int, double> best{j, 0};
    for (int i = done.pivots; i < window_end; ++i) {
      if (i != j && i != left_out && std::abs(at(i, j)) > best.second) best = {i, std::abs(at(i, j))};
    }
    return best;
  }
};

[[gnu::always_inline]] inline void take_single(LdltPanel& ldlt) {
  const View panel = ldlt.panel;
  const int k = ldlt.done.pivots;
  double* column = panel.column(k);
  double* scaled = ldlt.scaled.column(k);
  std::copy(column + k, column + panel.rows, scaled + k);
  ldlt.inverse[2 * k] = 1 / column[k];
  ldlt.inverse[2 * k + 1] = 0;
  count_pivot(ldlt.done, column[k]);
  scale(column, ldlt.inverse[2 * k], k + 1, panel.rows);
  for (int j = k + 1; j < ldlt.window_end; ++j) subtract(panel.column(j), scaled[j], column, j, panel.rows);
}

/// `reduced` is the determinant over the entry off the diagonal, which cannot underflow as that could.
[[gnu::always_inline]] inline void take_pair(LdltPanel& ldlt, double reduced) {
  const View panel = ldlt.panel;
  const int k = ldlt.done.pivots;
  double* first = panel.column(k);
  double* second = panel.column(k + 1);
  const double coupling = std::exchange(first[k + 1], 0);
  const double top = second[k + 1] / coupling / reduced;
  const double off = -1 / reduced;
  const double bottom = first[k] / coupling / reduced;
  std::ranges::copy(std::array{top, off, bottom, 0.0}, ldlt.inverse + 2 * k);
  // Stand-ins for the eigenvalues, with their signs and product.
  const double larger = std::copysign(
      std::max({std::abs(first[k]), std::abs(second[k + 1]), std::abs(coupling)}), first[k] + second[k + 1]);
  count_pivot(ldlt.done, larger);
  count_pivot(ldlt.done, reduced * (coupling / larger));

  double* scaled_first = ldlt.scaled.column(k);
  double* scaled_second = ldlt.scaled.column(k + 1);
#pragma omp simd
  for (int i = k + 2; i < panel.rows; ++i) {
    scaled_first[i] = first[i];
    scaled_second[i] = second[i];
    first[i] = top * scaled_first[i] + off * scaled_second[i];
    second[i] = off * scaled_first[i] + bottom * scaled_second[i];
  }
  for (int j = k + 2; j < ldlt.window_end; ++j) {
    subtract(panel.column(j), scaled_first[j], first, j, panel.rows);
    subtract(panel.column(j), scaled_second[j], second, j, panel.rows);
  }
}

/// Eliminates column j, alone or with its best partner, if that is stable.
[[gnu::always_inline]] inline bool try_pivot(LdltPanel& ldlt, int j) {
  const int k = ldlt.done.pivots;
  const double threshold = ldlt.rule.threshold;
  const double below = largest(ldlt.panel.column(j), ldlt.window_end, ldlt.rule.tested_rows);
  const auto [partner, coupling] = ldlt.partner_of(j, j);
  const double diagonal = std::abs(ldlt.at(j, j));
  if (diagonal > least_pivot && diagonal >= threshold * std::max(below, coupling)) {
    ldlt.swap(k, j);
    take_single(ldlt);
    return true;
  }
  if (!(coupling > least_pivot)) return false;

  const double off = ldlt.at(j, partner);
  const double reduced = ldlt.at(j, j) / off * ldlt.at(partner, partner) - off;
  const double own = std::max(below, ldlt.partner_of(j, partner).second);
  const double other = std::max(largest(ldlt.panel.column(partner), ldlt.window_end, ldlt.rule.tested_rows),
                                ldlt.partner_of(partner, j).second);
  const double growth = std::max(std::abs(ldlt.at(partner, partner)) / coupling * own + other,
                                 own + diagonal / coupling * other);
  if (!(std::abs(reduced) >= std::max(coupling / 2, threshold * growth))) return false;
  ldlt.swap(k, std::min(j, partner));
  ldlt.swap(k + 1, std::max(j, partner));
  take_pair(ldlt, reduced);
  return true;
}

}  // namespace

Elimination eliminate_cholesky(View panel) {
  Elimination done;
  cholesky_by_halves(panel, panel.columns, done);
  return done;
}

Elimination eliminate_lu(View panel, View right, PivotRule rule, std::int32_t* rows, std::int32_t* columns) {
  rule.tested_rows = std::min(rule.tested_rows, panel.rows);
  LuPanel lu{panel, right, rule, rows, columns};
  if (rule.tests_rows_too) {
    Multiversioned<lu_by_rooks>::call(lu);
    return lu.done;
  }
  // Later pivots may have made a failed column acceptable.
  for (int before = -1; before < lu.done.pivots && lu.done.pivots < panel.columns;) {
    before = lu.done.pivots;
    lu_by_halves(lu, panel.columns);
  }
  const int pivots = lu.done.pivots;
  const int delayed = panel.columns - pivots;
  const View upper = right.block(0, 0, right.rows, pivots);
  dense::solve_triangular({.on_right = true, .transposed = true, .unit = true},
                          panel.block(0, 0, pivots, pivots), upper);
  dense::multiply(-1, upper, false, panel.block(pivots, 0, delayed, pivots), true, 1,
                  right.block(0, pivots, right.rows, delayed));
  return lu.done;
}

Elimination eliminate_ldlt(View panel, View scaled, PivotRule rule, std::int32_t* rows, double* inverse) {
  constexpr int block = 24;
  // Above a half, a matrix that has an inverse may have no pivot.
  rule = {std::min(rule.threshold, 0.49), std::min(rule.tested_rows, panel.rows)};
  LdltPanel ldlt{panel, scaled, rule, rows, inverse};
  int& end = ldlt.window_end;
  while (end < panel.columns) {
    const int first = ldlt.done.pivots;
    int j = end;
    end = std::min(panel.columns, end + std::max(block, (end - first) / 2));
    // Goes round the window, from its new columns on, until all that are left have failed in a row.
    for (int failures = 0; failures < end - ldlt.done.pivots;) {
      failures = Multiversioned<try_pivot>::call(ldlt, j) ? 0 : failures + 1;
      j = j + 1 < end ? std::max(j + 1, ldlt.done.pivots) : ldlt.done.pivots;
    }
    const int count = ldlt.done.pivots - first;
    const int rest = panel.rows - end;
    dense::subtract_lower(panel.block(end, first, rest, count), scaled.block(end, first, rest, count), 1,
                          panel.block(end, end, rest, panel.columns - end));
  }
  return ldlt.done;
}

}  // namespace triga::sparse
