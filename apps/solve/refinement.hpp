#pragma once

#include <functional>
#include <optional>
#include <span>

#include "apps/solve/factorisation.hpp"
#include "apps/solve/sparse_types.hpp"
#include "apps/sparse/analysis/scaling.hpp"

namespace triga::solve {

/// Replaces right-hand sides by approximate solutions.
using Inverse = std::function<void(std::span<double>)>;

/// Iterative refinement with residuals in extra precision, until the correction is at the level of rounding
/// or stops shrinking. The corrections give the forward error, so no scaling of rows enters it.
Solution refine(const SparseMatrix& matrix, const Inverse& inverse, std::span<const double> b,
                const Options& options, const Unrounded& unrounded);

/// A column that is a combination of others, to working precision, if the matrix has one.
///
/// A small backward error cannot show that, because a huge x makes any residual look small. So this solves
/// for a right-hand side that brings out the weakest direction, and asks whether the answer has any correct
/// digit.
std::optional<Index> find_dependent_column(const SparseMatrix& matrix, const Scaling& scaling,
                                           const Inverse& inverse, double smallest_pivot);

}  // namespace triga::solve
