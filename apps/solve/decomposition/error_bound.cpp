#include "apps/solve/decomposition/error_bound.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "apps/solve/accuracy.hpp"
#include "apps/solve/sparse_types.hpp"
#include "runtime/support/log.hpp"
#include "runtime/support/numbers.hpp"

namespace triga::solve::decomposition {
namespace {

/// An entry of A^-1 w, for a random w, is less than the length of that row of A^-1 by this factor in about
/// one case of a hundred (Kenney and Laub, SIAM J. Sci. Comput. 15, 1994).
constexpr double sampling_margin = 100;

}  // namespace

ErrorBound::ErrorBound(Iteration& iteration, const SparseMatrix& original, const ScaledSystem& system,
                       const Options& options, const Unrounded& unrounded)
    : iteration_(iteration), original_(original), system_(system), options_(options), unrounded_(unrounded) {
  inverse_norm_ =
      options.is_known_regular ? bound_positive_inverse() : sampling_margin * iteration.require_regular();
}

/// If A z is at least half of the diagonal d in every row, and A^-1 is positive, then A^-1 d is at most 2 z.
double ErrorBound::bound_positive_inverse() {
  diagonal_ = diagonal_of(original_);
  Unrounded trial;
  if (unrounded_.unloaded_residual) {
    trial.residual = [&](std::span<const double> x, std::span<double> residual) {
      unrounded_.unloaded_residual(x, residual);
      std::ranges::transform(residual, diagonal_, residual.begin(), std::plus());
    };
  }
  Iteration::Answer z{.x = std::vector<double>(original_.size)};
  const Measure missed = [&](auto /*x*/, std::span<const double> residual) { return norm_of(residual); };
  constexpr double half = 0.5;
  const std::int64_t most_iterations = std::max(options_.max_iterations, Options{}.max_iterations);
  // Beside a larger z, `residual_of` would take d for noise.
  constexpr double largest_z = 1e-6 / epsilon / epsilon;
  if (reduce(diagonal_, trial, missed, half, most_iterations, z) > half ||
      largest_magnitude(z.x) > largest_z) {
    throw SingularMatrix(fmt::format(
        "the solution may have no correct digits: the matrix is too nearly singular for this method, which "
        "met the tolerance but found no bound on the forward error in {} iterations; try --method auto",
        z.iterations));
  }
  // Obtuse cells give the inverse some small negative entries.
  constexpr double margin = 2;
  return margin * largest_magnitude(z.x) / half;
}

double ErrorBound::norm_of(std::span<const double> residual) const {
  if (diagonal_.empty()) return length_of(equilibrated(residual));
  std::vector<double> shares(residual.size());
  std::ranges::transform(residual, diagonal_, shares.begin(), std::divides());
  return largest_magnitude(shares);
}

std::vector<double> ErrorBound::equilibrated(std::span<const double> residual) const {
  std::vector<double> scaled(residual.size());
  for (std::size_t i = 0; i < scaled.size(); ++i)
    scaled[i] = system_.row_scales[i] * residual[system_.rows[i]];
  return scaled;
}

/// Of x + tail. A row gets 0 if even twice the precision cannot solve it better, or a large one would drown
/// the others.
std::vector<double> ErrorBound::residual_of(std::span<const double> x, std::span<const double> tail,
                                            std::span<const double> b, const Unrounded& unrounded) const {
  std::vector<double> residual(x.size());
  find_residual(original_, x, b, residual, unrounded);
  for (Index row = 0; row < original_.size; ++row) {
    double noise = 0;
    for (auto at = original_.row_starts[row]; at < original_.row_starts[row + 1]; ++at) {
      residual[row] -= original_.values[at] * tail[original_.columns[at]];
      noise += std::abs(4 * epsilon * original_.values[at] * x[original_.columns[at]]);
    }
    if (std::abs(residual[row]) < 4 * epsilon * noise) residual[row] = 0;
  }
  return residual;
}

double ErrorBound::reduce(std::span<const double> b, const Unrounded& unrounded, const Measure& measure,
                          double goal, std::int64_t most_iterations, Iteration::Answer& answer) const {
  // Rounding x would put a floor under the residual, so its tail is kept.
  std::vector<double> x = answer.x;
  std::vector<double> tail(x.size());
  double least = std::numeric_limits<double>::infinity();
  double least_length = least;
  constexpr int patience = 3;
  for (int idle = 0;;) {
    const std::vector<double> residual = residual_of(x, tail, b, unrounded);
    const std::vector<double> scaled = equilibrated(residual);
    const double now = measure(x, residual);
    const double length = length_of(scaled);
    log::debug("after {} iterations the bound is {:.2g}, and its goal {:.2g}", answer.iterations, now, goal);
    idle = length < 0.95 * least_length || now < 0.5 * least ? 0 : idle + 1;
    least_length = std::min(least_length, length);
    if (now < least) {
      least = now;
      answer.x = x;
    }
    if (least <= goal || idle == patience || std::isinf(length) || answer.iterations >= most_iterations)
      return least;

    const krylov::Outcome outcome =
        iteration_.run_cycle(scaled, {0.1 * goal / now, most_iterations - answer.iterations}, tail, true);
    answer.iterations += std::max<std::int64_t>(1, outcome.iterations);
    for (std::size_t i = 0; i < x.size(); ++i) tail[i] = add_exactly(x[i], tail[i]);
  }
}

double ErrorBound::refine(std::span<const double> b, Iteration::Answer& answer) const {
  const Measure bound = [&](std::span<const double> x, std::span<const double> residual) {
    const double error = inverse_norm_ * norm_of(residual);
    return error == 0 ? 0 : error / std::max(largest_magnitude(x), unrounded_.given_norm);
  };
  const double least = least_forward_error(original_.size);
  const double goal = std::clamp(1000 * options_.tolerance, least, 0.01);
  Iteration::Answer refined = answer;
  double forward_error = reduce(b, unrounded_, bound, goal, options_.max_iterations, refined);
  answer.iterations = refined.iterations;
  if (refined.x != answer.x) {
    std::vector<double> residual(b.size());
    refined.backward_error = backward_errors(original_, refined.x, b, residual, unrounded_).normwise;
    if (refined.backward_error <= options_.tolerance) {
      answer = std::move(refined);
    } else {
      std::ranges::transform(refined.x, answer.x, residual.begin(), std::minus());
      forward_error += (1 + forward_error) * largest_magnitude(residual) /
                       std::max(largest_magnitude(answer.x), unrounded_.given_norm);
    }
  }
  if (correct_digits(forward_error) > 0) return std::max(least, forward_error + epsilon);
  throw Error(
      fmt::format("{} after {} iterations, although the backward error is {:.2g}; try {}--method auto",
                  *lost_digits(forward_error), answer.iterations, answer.backward_error,
                  answer.iterations >= options_.max_iterations ? "more --max-iterations, or " : ""));
}

}  // namespace triga::solve::decomposition
