#pragma once

#include <string>

#include "apps/krylov/methods.hpp"
#include "apps/solve/decomposition/preconditioner.hpp"
#include "apps/solve/decomposition/scaled_system.hpp"

namespace triga::solve::decomposition {

/// The 2-norm, whatever the scale of the values.
double length_of(std::span<const double> values);

/// Runs a Krylov method in cycles, and judges each by the true residual. All calls are collective, and what
/// it is given must outlive it.
class Iteration {
 public:
  struct Answer {
    std::vector<double> x;
    double backward_error = 0;
    std::int64_t iterations = 0;
  };

  /// With `may_switch`, GMRES takes over if CG breaks down.
  Iteration(const SparseMatrix& original, const ScaledSystem& system, const Domain& domain,
            const Preconditioner& preconditioner, const Options& options, bool may_switch);

  /// Throws `Error`, with what to try, if the tolerance is missed.
  Answer solve(std::span<const double> b);
  /// An iteration can solve a singular system whose right-hand side fits it. A random one does not fit, so
  /// this solves for one, roughly, and throws `SingularMatrix` if it cannot. Returns the solution's norm.
  /// The right-hand side is uniform over [-1, 1) in the equilibrated system.
  double require_regular();
  /// Adds to `x` the correction for a residual of the equilibrated system. See `Preconditioner::apply`.
  krylov::Outcome run_cycle(std::span<const double> first_residual, krylov::Goal goal, std::vector<double>& x,
                            bool reopens = false);

  [[nodiscard]] Krylov krylov() const { return krylov_; }

 private:
  /// An approximation, with its residual in the equilibrated system.
  struct State : Answer {
    /// With zeros for rows that are solved as well as rounding allows, whose noise would drown the others.
    std::vector<double> residual;
    /// An upper bound, with that noise.
    double residual_norm = 0;
    /// The most of |b - A x| / (|A| |x| + |b|) in any row.
    double rowwise_error = 0;
    double scaled_backward_error = 0;
    /// The most of |b - A x| / (||row|| ||x|| + |b|) in any row, which no scaling of rows changes.
    double error_by_row_norms = 0;
    krylov::Outcome last_cycle;
  };

  /// Improves x from zero until `excess(state)` is at most 1, or no further.
  State iterate(std::span<const double> b, std::int64_t most_iterations,
                const std::function<double(const State&)>& excess, bool reopens = false);
  [[nodiscard]] State assess(std::span<const double> b, std::vector<double> x) const;
  void polish(std::span<const double> b, State& state);
  [[nodiscard]] double excess_of(const State& state) const;
  [[nodiscard]] std::string advice(const State& state) const;

  const SparseMatrix& original_;
  const ScaledSystem& system_;
  const Layout& layout_;
  const Preconditioner& preconditioner_;
  const Options& options_;
  bool may_switch_;
  Krylov krylov_;
  krylov::Algebra algebra_;
  DistributedMatrix matrix_;
};

}  // namespace triga::solve::decomposition
