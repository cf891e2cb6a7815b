#pragma once

#include <functional>
#include <span>
#include <vector>

#include "apps/solve/sparse_types.hpp"

namespace triga::solve {

/// What rounding took from a system with one right-hand side when it was formed. Refinement then aims at
/// the solution of the system that was meant, and the forward error is measured from there.
struct Unrounded {
  /// The exact b less the stored one, or nothing.
  std::vector<double> b_tail;
  /// If A is rounded too, both of these stand in for the stored system: they give b - A x, and -A x.
  std::function<void(std::span<const double> x, std::span<double> result)> residual, unloaded_residual;
  /// The norm of the part of the solution that is given, and is not in x.
  double given_norm = 0;
};

/// Infinite if any entry is not a number.
double largest_magnitude(std::span<const double> vector);

/// b - A x for one vector, as accurate as if it were summed in twice the precision.
void find_residual(const SparseMatrix& matrix, std::span<const double> x, std::span<const double> b,
                   std::span<double> residual, const Unrounded& unrounded = {});

/// b = A 1, and in `unrounded` what is needed for the solution to be exactly 1.
std::vector<double> row_sums(const SparseMatrix& matrix, Unrounded& unrounded);

struct BackwardErrors {
  /// |b - A x| / (|A| |x| + |b|) in the infinity norm.
  double normwise = 0;
  /// The worst row's residual over the sum of its terms' magnitudes (Oettli and Prager, Numer. Math. 6,
  /// 1964).
  double rowwise = 0;
};

/// Of one vector, whose `residual` it also gives. They are infinite if x is not finite.
BackwardErrors backward_errors(const SparseMatrix& matrix, std::span<const double> x,
                               std::span<const double> b, std::span<double> residual,
                               const Unrounded& unrounded = {});

/// The normwise one, for the worst of the vectors.
double backward_error(const SparseMatrix& matrix, std::span<const double> x, std::span<const double> b);

/// Adds `term` to `sum`, and returns exactly what rounding took from the result (Knuth's TwoSum).
inline double add_exactly(double& sum, double term) {
  const double before = sum;
  sum += term;
  const double added = sum - before;
  return (before - (sum - added)) + (term - added);
}

}  // namespace triga::solve
