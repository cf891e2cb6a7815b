#include "apps/solve/residual.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "runtime/kernel/instruction_set.hpp"
#include "runtime/support/numbers.hpp"

namespace triga::solve {
namespace {

/// For a row whose terms overflow although their sum need not.
double subtract_widely(const SparseMatrix& matrix, Index row, std::span<const double> x, long double sum) {
  for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at)
    sum -= static_cast<long double>(matrix.values[at]) * x[matrix.columns[at]];
  return static_cast<double>(sum);
}

/// Dot2 of Ogita, Rump and Oishi (SIAM J. Sci. Comput. 26, 2005).
[[gnu::always_inline]] inline void subtract_products(const SparseMatrix& matrix, std::span<const double> x,
                                                     std::span<const double> b,
                                                     std::span<const double> b_tail,
                                                     std::span<double> residual) {
  for (Index row = 0; row < matrix.size; ++row) {
    double sum = b[row];
    double tail = b_tail.empty() ? 0 : b_tail[row];
    for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at) {
      const double entry = -matrix.values[at];
      const double unknown = x[matrix.columns[at]];
      const double term = entry * unknown;
      tail += add_exactly(sum, term) + std::fma(entry, unknown, -term);
    }
    residual[row] = std::isfinite(sum + tail) ? sum + tail : subtract_widely(matrix, row, x, b[row]);
  }
}

}  // namespace

double largest_magnitude(std::span<const double> vector) {
  double found = 0;
  for (const double value : vector) found = std::isnan(value) ? infinity : std::max(found, std::abs(value));
  return found;
}

void find_residual(const SparseMatrix& matrix, std::span<const double> x, std::span<const double> b,
                   std::span<double> residual, const Unrounded& unrounded) {
  if (unrounded.residual) return unrounded.residual(x, residual);
  Multiversioned<subtract_products>::call(matrix, x, b, unrounded.b_tail, residual);
}

std::vector<double> row_sums(const SparseMatrix& matrix, Unrounded& unrounded) {
  const std::vector minus_ones(matrix.size, -1.0);
  std::vector<double> sums(matrix.size);
  subtract_products(matrix, minus_ones, std::vector<double>(matrix.size), {}, sums);
  std::vector<double> negated(matrix.size);
  std::ranges::transform(sums, negated.begin(), std::negate());
  unrounded.b_tail.resize(matrix.size);
  subtract_products(matrix, minus_ones, negated, {}, unrounded.b_tail);
  return sums;
}

BackwardErrors backward_errors(const SparseMatrix& matrix, std::span<const double> x,
                               std::span<const double> b, std::span<double> residual,
                               const Unrounded& unrounded) {
  const double x_norm = std::max(largest_magnitude(x), unrounded.given_norm);
  if (x_norm == infinity) return {infinity, infinity};
  find_residual(matrix, x, b, residual, unrounded);
  double norm = 0;
  double rowwise = 0;
  for (Index row = 0; row < matrix.size; ++row) {
    double terms = std::abs(b[row]);
    double row_norm = 0;
    for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at) {
      terms += std::abs(matrix.values[at] * x[matrix.columns[at]]);
      row_norm += std::abs(matrix.values[at]);
    }
    norm = std::max(norm, std::min(row_norm, std::numeric_limits<double>::max()));
    // A row whose terms are all lost in rounding cannot be put right.
    if (terms > 1000 * epsilon * row_norm * x_norm)
      rowwise = std::max(rowwise, std::abs(residual[row]) / terms);
  }
  double missed = largest_magnitude(residual);
  // For b as it is stored, so that it can be checked in doubles.
  if (!unrounded.b_tail.empty() && missed < infinity) {
    missed = 0;
    for (Index row = 0; row < matrix.size; ++row)
      missed = std::max(missed, std::abs(residual[row] - unrounded.b_tail[row]));
  }
  const long double whole = static_cast<long double>(norm) * x_norm + largest_magnitude(b);
  return {missed == 0 ? 0 : static_cast<double>(missed / whole), rowwise};
}

double backward_error(const SparseMatrix& matrix, std::span<const double> x, std::span<const double> b) {
  std::vector<double> residual(matrix.size);
  double worst = 0;
  for (std::size_t first = 0; first < x.size(); first += matrix.size) {
    const auto part = [&](std::span<const double> vectors) { return vectors.subspan(first, matrix.size); };
    worst = std::max(worst, backward_errors(matrix, part(x), part(b), residual).normwise);
  }
  return worst;
}

}  // namespace triga::solve
