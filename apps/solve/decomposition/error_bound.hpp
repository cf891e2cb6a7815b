#pragma once

#include "apps/solve/decomposition/iteration.hpp"

namespace triga::solve::decomposition {

/// Bounds the forward error by the residual and the size of the inverse, and refines until that is small.
///
/// Corrections alone would not do: an iteration passes over the error in a direction that the matrix nearly
/// annuls, since that hardly shows in the residual. A trial solve whose right-hand side has a part in every
/// direction cannot. All calls are collective, and what it is given must outlive it.
class ErrorBound {
 public:
  /// Makes the trial solve. Throws `SingularMatrix` or `Error` if that fails.
  ErrorBound(Iteration& iteration, const SparseMatrix& original, const ScaledSystem& system,
             const Options& options, const Unrounded& unrounded);

  /// Improves the answer, and returns its forward error. Throws `Error` if no digit is correct.
  double refine(std::span<const double> b, Iteration::Answer& answer) const;

 private:
  /// Of an approximation and its residual.
  using Measure = std::function<double(std::span<const double> x, std::span<const double> residual)>;

  /// Refines until the measure is at most `goal` or stops falling, and returns the least that it came to.
  double reduce(std::span<const double> b, const Unrounded& unrounded, const Measure& measure, double goal,
                std::int64_t most_iterations, Iteration::Answer& answer) const;
  [[nodiscard]] std::vector<double> residual_of(std::span<const double> x, std::span<const double> tail,
                                                std::span<const double> b, const Unrounded& unrounded) const;
  [[nodiscard]] std::vector<double> equilibrated(std::span<const double> residual) const;
  [[nodiscard]] double norm_of(std::span<const double> residual) const;
  double bound_positive_inverse();

  Iteration& iteration_;
  const SparseMatrix& original_;
  const ScaledSystem& system_;
  const Options& options_;
  const Unrounded& unrounded_;
  /// Only where the inverse is positive.
  std::vector<double> diagonal_;
  /// The error is at most this times `norm_of` the residual.
  double inverse_norm_ = 0;
};

}  // namespace triga::solve::decomposition
