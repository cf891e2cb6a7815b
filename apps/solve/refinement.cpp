#include "apps/solve/refinement.hpp"

#include <algorithm>
#include <cmath>
#include <list>
#include <random>

#include "apps/solve/accuracy.hpp"
#include "runtime/support/log.hpp"
#include "runtime/support/numbers.hpp"

namespace triga::solve {
namespace {

/// Refines the solution for one right-hand side, from x = 0.
class Refinement {
 public:
  Refinement(const SparseMatrix& matrix, std::span<const double> b, std::span<double> x,
             const Options& options, const Unrounded& unrounded)
      : matrix_(matrix), b_(b), x_(x), options_(options), unrounded_(unrounded) {}

  /// Takes the next correction. If it wants another, it returns true and gives the `residual`, which may be
  /// the same memory.
  bool advance(std::span<const double> correction, std::span<double> residual) {
    const double size = largest_magnitude(correction);
    if (step_ > 0 && !is_worth_adding(correction, size)) return false;
    if (step_ - 1 == options_.refinement_steps) limited_ = {{x_.begin(), x_.end()}, backward_.normwise};
    last_.assign(correction.begin(), correction.end());
    std::vector<double> trial(x_.size());
    std::ranges::transform(x_, last_, trial.begin(), std::plus());
    const BackwardErrors now = backward_errors(matrix_, trial, b_, residual, unrounded_);
    if (now.normwise == infinity || !(now.normwise <= std::max(backward_.normwise, options_.tolerance)))
      return false;
    std::ranges::copy(trial, x_.begin());
    residual_gains_ =
        excess_of(now) > 1 && (excess_of(now) < excess_of(backward_) / 2 ||
                               (now.normwise > least_normwise() && now.normwise < backward_.normwise / 2));
    backward_ = now;
    if (step_++ > 0) moved_ += size;
    // A factor that cannot even bring the residual down gives no correction worth trusting.
    if (now.normwise > options_.tolerance) return residual_gains_ && (step_ == 1 || relative(size) < 0.5);
    return residual_gains_ || !has_converged();
  }

  /// Leaves the answer in x, and adds its figures to those of other right-hand sides.
  void finish(Solution& solution) {
    // Corrections that have not died out may hide a slower part of the error.
    constexpr double caution = 10;
    double forward = has_converged() ? least_forward_error(matrix_.size) : caution * error_;
    solution.unrefined_error = std::max(solution.unrefined_error, forward + relative(moved_));
    if (limited_) {
      const double distance = distance_between(x_, limited_->x);
      std::ranges::copy(limited_->x, x_.begin());
      forward += relative(distance) * (1 + forward);
      backward_.normwise = limited_->backward_error;
    }
    solution.forward_error = std::max(solution.forward_error, forward);
    solution.backward_error = std::max(solution.backward_error, backward_.normwise);
    solution.iterations = std::max(solution.iterations, std::min(step_ - 1, options_.refinement_steps));
  }

 private:
  static double distance_between(std::span<const double> first, std::span<const double> second) {
    double distance = 0;
    for (std::size_t i = 0; i < first.size(); ++i)
      distance = std::max(distance, std::abs(first[i] - second[i]));
    return distance;
  }

  /// Also estimates the error of x. A correction takes a share of the error, and the next differs from it by
  /// the same share, however slowly they shrink (Aitken's extrapolation).
  bool is_worth_adding(std::span<const double> correction, double size) {
    const double last_size = largest_magnitude(last_);
    const bool is_rounding = relative(size) <= epsilon / 2;
    const double share = std::min(1.0, distance_between(correction, last_) / last_size);
    error_ = relative(size) / (is_rounding ? 1 : std::max(share, epsilon));
    log::debug("correction {} is {:.2g} of the solution", step_, relative(size));
    // One that fails to shrink is often followed by a much smaller one.
    constexpr int most_stalls = 3;
    // The error of a solution that may not be refined further needs a look at the steps beyond it.
    constexpr int steps_ahead = 2;
    if (size > 0.95 * last_size) ++stalls_;
    return (!is_rounding || residual_gains_) && stalls_ < most_stalls &&
           step_ - steps_ahead <= options_.refinement_steps;
  }

  [[nodiscard]] double relative(double size) const {
    return size == 0 ? 0 : size / std::max(largest_magnitude(x_), unrounded_.given_norm);
  }

  [[nodiscard]] bool has_converged() const { return error_ <= least_forward_error(matrix_.size) / 2; }
  [[nodiscard]] double least_normwise() const { return std::min(options_.tolerance, 8 * epsilon); }

  /// Over the level of rounding. The rows see small unknowns, which the norm of a correction does not.
  [[nodiscard]] double excess_of(const BackwardErrors& errors) const {
    return std::max(errors.normwise / least_normwise(), errors.rowwise / (64 * epsilon));
  }

  /// The answer, where the options allow no more steps.
  struct Limited {
    std::vector<double> x;
    double backward_error = 0;
  };

  const SparseMatrix& matrix_;
  std::span<const double> b_;
  std::span<double> x_;
  const Options& options_;
  const Unrounded& unrounded_;
  /// How many corrections x has had, the first solution among them, and the latest.
  int step_ = 0;
  std::vector<double> last_;
  int stalls_ = 0;
  double error_ = infinity;
  double moved_ = 0;
  BackwardErrors backward_{infinity, infinity};
  bool residual_gains_ = false;
  std::optional<Limited> limited_;
};

}  // namespace

Solution refine(const SparseMatrix& matrix, const Inverse& inverse, std::span<const double> b,
                const Options& options, const Unrounded& unrounded) {
  const std::size_t size = matrix.size;
  Solution solution{.x = std::vector<double>(b.size())};
  std::list<Refinement> active;
  for (std::size_t first = 0; first < b.size(); first += size) {
    active.emplace_back(matrix, b.subspan(first, size), std::span(solution.x).subspan(first, size), options,
                        unrounded);
  }
  // The residuals of the active vectors, side by side.
  std::vector<double> work(b.begin(), b.end());
  const auto slot = [&](std::size_t index) { return std::span(work).subspan(index * size, size); };
  while (!active.empty()) {
    inverse(std::span(work).first(active.size() * size));
    std::size_t index = 0;
    std::size_t kept = 0;
    for (auto vector = active.begin(); vector != active.end(); ++index) {
      if (vector->advance(slot(index), slot(kept))) {
        ++kept;
        ++vector;
      } else {
        vector->finish(solution);
        vector = active.erase(vector);
      }
    }
  }
  return solution;
}

std::optional<Index> find_dependent_column(const SparseMatrix& matrix, const Scaling& scaling,
                                           const Inverse& inverse, double smallest_pivot) {
  // Inverse iteration on the scaled matrix.
  std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): every rank and run must agree
  std::vector<double> direction(matrix.size);
  for (double& entry : direction) entry = std::uniform_real_distribution(-1.0, 1.0)(random);
  std::vector<double> b(matrix.size);
  std::vector<double> x;
  const auto unscale = [&](std::span<const double> solution) {
    std::ranges::transform(solution, scaling.columns, direction.begin(), std::divides());
    return largest_magnitude(direction);
  };
  double size = 1;
  double growth = 0;
  for (int step = 0; step < 2 && size < infinity; ++step) {
    for (Index row = 0; row < matrix.size; ++row) b[row] = direction[row] / size / scaling.rows[row];
    inverse(x = b);
    size = unscale(x);
    growth = std::max(growth, size);
  }
  const auto weakest = static_cast<Index>(std::ranges::max_element(direction, {},
                                                                   [](double entry) {
                                                                     return largest_magnitude({&entry, 1});
                                                                   }) -
                                          direction.begin());
  if (size == infinity) return weakest;

  // If A z = 0, refinement adds the same multiple of z again and again.
  std::vector<double> correction(matrix.size);
  find_residual(matrix, x, b, correction);
  inverse(correction);
  const double drift = unscale(correction) / size;
  log::debug(
      "the smallest pivot is {:.2g}, the inverse grows a vector by {:.2g}, and refinement moves it by {:.2g}",
      smallest_pivot, growth, drift);
  // The second kind is singular but for the rounding of its entries.
  const bool is_singular = drift > 0.5 || (smallest_pivot < 1e-11 && 4 * epsilon * growth > 1);
  return is_singular ? std::optional(weakest) : std::nullopt;
}

}  // namespace triga::solve
