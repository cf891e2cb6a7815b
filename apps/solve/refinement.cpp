#include "apps/solve/refinement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "runtime/log.hpp"

namespace triga::solve {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double epsilon = std::numeric_limits<double>::epsilon();

struct Errors {
  double normwise = infinity;
  /// The worst row's residual over the sum of its terms' magnitudes (Oettli and Prager, Numer. Math. 6,
  /// 1964).
  double rowwise = infinity;
};

Errors find_residual(const SparseMatrix& matrix, std::span<const double> x, std::span<const double> b,
                     std::span<double> residual) {
  const double x_norm = largest_magnitude(x);
  if (x_norm == infinity) return {};
  long double norm = 0;
  double rowwise = 0;
  for (Index row = 0; row < matrix.size; ++row) {
    long double sum = b[row];
    double terms = std::abs(b[row]);
    double row_norm = 0;
    for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at) {
      sum -= static_cast<long double>(matrix.values[at]) * x[matrix.columns[at]];
      terms += std::abs(matrix.values[at] * x[matrix.columns[at]]);
      row_norm += std::abs(matrix.values[at]);
    }
    residual[row] = static_cast<double>(sum);
    norm = std::max<long double>(norm, std::min(row_norm, std::numeric_limits<double>::max()));
    // A row whose terms are all lost in rounding cannot be put right.
    if (terms > 1000 * epsilon * row_norm * x_norm)
      rowwise = std::max(rowwise, std::abs(residual[row]) / terms);
  }
  const double missed = largest_magnitude(residual);
  return {missed == 0 ? 0 : static_cast<double>(missed / (norm * x_norm + largest_magnitude(b))), rowwise};
}

}  // namespace

double largest_magnitude(std::span<const double> vector) {
  double found = 0;
  for (const double value : vector) found = std::isnan(value) ? infinity : std::max(found, std::abs(value));
  return found;
}

double backward_error(const SparseMatrix& matrix, std::span<const double> x, std::span<const double> b) {
  std::vector<double> residual(matrix.size);
  double worst = 0;
  for (std::size_t first = 0; first < x.size(); first += matrix.size) {
    worst = std::max(
        worst, find_residual(matrix, x.subspan(first, matrix.size), b.subspan(first, matrix.size), residual)
                   .normwise);
  }
  return worst;
}

Solution refine(const SparseMatrix& matrix, const Inverse& inverse, std::span<const double> b,
                const Options& options) {
  const std::size_t size = matrix.size;
  const Errors enough{std::min(options.tolerance, 8 * epsilon), 64 * epsilon};
  const auto badness = [&](const Errors& errors) {
    return std::max(errors.normwise / enough.normwise, errors.rowwise / enough.rowwise);
  };
  Solution solution{.x = std::vector<double>(b.size())};
  std::vector<Errors> errors(size == 0 ? 0 : b.size() / size);
  std::vector<std::size_t> active(errors.size());
  std::ranges::generate(active, [next = std::size_t{0}]() mutable { return next++; });
  // The residuals of the active vectors, side by side.
  std::vector<double> work(b.begin(), b.end());
  std::vector<double> trial(size);
  for (int step = 0; !active.empty() && step <= options.refinement_steps; ++step) {
    solution.iterations = step;
    inverse(std::span(work).first(active.size() * size));
    std::size_t kept = 0;
    for (std::size_t index = 0; index < active.size(); ++index) {
      const std::size_t vector = active[index];
      const auto x = std::span(solution.x).subspan(vector * size, size);
      std::transform(x.begin(), x.end(), &work[index * size], trial.begin(), std::plus());
      const Errors before = errors[vector];
      const Errors now = find_residual(matrix, trial, b.subspan(vector * size, size),
                                       std::span(work).subspan(kept * size, size));
      if (!(now.normwise <= std::max(before.normwise, enough.normwise))) continue;
      std::ranges::copy(trial, x.begin());
      errors[vector] = now;
      const bool gains = badness(now) < badness(before) / 2 ||
                         (now.normwise > enough.normwise && now.normwise < before.normwise / 2);
      if (badness(now) > 1 && gains) active[kept++] = vector;
    }
    active.resize(kept);
  }
  for (const Errors& found : errors)
    solution.backward_error = std::max(solution.backward_error, found.normwise);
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
