#include "apps/sparse/analysis/scaling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace triga::sparse {
namespace {

constexpr int exponent_bias = 1023;
constexpr int fraction_bits = 52;

/// floor(log2 |x|), and 0 for 0.
int exponent_of(double x) {
  return x == 0
             ? 0
             : static_cast<int>(std::bit_cast<std::uint64_t>(std::abs(x)) >> fraction_bits) - exponent_bias;
}

/// Divides each factor by about its `largest`, or by the square root of that. Returns whether any changed.
bool divide(std::vector<double>& factors, std::span<const double> largest, int root) {
  bool changed = false;
  for (std::size_t index = 0; index < factors.size(); ++index) {
    const int excess = exponent_of(largest[index]) / root;
    changed |= excess != 0;
    factors[index] = power_of_two(exponent_of(factors[index]) - excess);
  }
  return changed;
}

}  // namespace

Scaling no_scaling(Index size) {
  return {std::vector(size, 1.0), std::vector(size, 1.0)};
}

double power_of_two(double exponent) {
  const auto biased =
      static_cast<std::uint64_t>(std::lrint(std::clamp(exponent, -1020.0, 1020.0)) + exponent_bias);
  return std::bit_cast<double>(biased << fraction_bits);
}

Scaling equilibrate(const SparseMatrix& matrix, Scaling scaling, bool symmetric) {
  std::vector<double> largest(matrix.size);
  const auto measure = [&](bool by_row) {
    std::ranges::fill(largest, 0);
    for (Index row = 0; row < matrix.size; ++row) {
      for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at) {
        double& found = largest[by_row ? row : matrix.columns[at]];
        found = std::max(found, std::abs(scaling.scaled(matrix, row, at)));
      }
    }
  };
  if (!symmetric) {
    measure(true);
    divide(scaling.rows, largest, 1);
    measure(false);
    divide(scaling.columns, largest, 1);
    return scaling;
  }
  // Ruiz's iteration (RAL-TR-2001-034) halves the exponents in each sweep.
  constexpr int most_sweeps = 12;
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    measure(true);
    if (!divide(scaling.rows, largest, 2)) break;
    scaling.columns = scaling.rows;
  }
  return scaling;
}

Scaling scale_by_diagonal(const SparseMatrix& matrix) {
  std::vector factors(matrix.size, 1.0);
  divide(factors, diagonal_of(matrix), 2);
  return {factors, factors};
}

std::vector<double> diagonal_of(const SparseMatrix& matrix) {
  std::vector<double> diagonal(matrix.size);
  for (Index row = 0; row < matrix.size; ++row) {
    const auto end = matrix.columns.begin() + matrix.row_starts[row + 1];
    const auto found = std::lower_bound(matrix.columns.begin() + matrix.row_starts[row], end, row);
    if (found != end && *found == row) diagonal[row] = matrix.values[found - matrix.columns.begin()];
  }
  return diagonal;
}

}  // namespace triga::sparse
