#pragma once

#include <functional>
#include <optional>
#include <span>

#include "apps/solve/analysis/scaling.hpp"
#include "apps/solve/factorisation.hpp"

namespace triga::solve {

/// Replaces right-hand sides by approximate solutions.
using Inverse = std::function<void(std::span<double>)>;

/// Infinite if any entry is not a number.
double largest_magnitude(std::span<const double> vector);

/// |b - A x| / (|A| |x| + |b|) in the infinity norm, for the worst of the vectors. The sums are taken in
/// extended precision. It is infinite if x is not finite.
double backward_error(const SparseMatrix& matrix, std::span<const double> x, std::span<const double> b);

/// Iterative refinement, until the error is at the level of rounding in the whole and in each row, or stops
/// falling.
Solution refine(const SparseMatrix& matrix, const Inverse& inverse, std::span<const double> b,
                const Options& options);

/// A column that is a combination of others, to working precision, if the matrix has one.
///
/// A small backward error cannot show that, because a huge x makes any residual look small. So this solves
/// for a right-hand side that brings out the weakest direction, and asks whether the answer has any correct
/// digit.
std::optional<Index> find_dependent_column(const SparseMatrix& matrix, const Scaling& scaling,
                                           const Inverse& inverse, double smallest_pivot);

}  // namespace triga::solve
