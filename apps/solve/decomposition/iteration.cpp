#include "apps/solve/decomposition/iteration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "apps/solve/residual.hpp"
#include "runtime/support/log.hpp"

namespace triga::solve::decomposition {

double length_of(std::span<const double> values) {
  const double largest = largest_magnitude(values);
  if (largest == 0 || std::isinf(largest)) return largest;
  double squares = 0;
  for (const double value : values) squares += (value / largest) * (value / largest);
  return largest * std::sqrt(squares);
}

Iteration::Iteration(const SparseMatrix& original, const ScaledSystem& system, const Domain& domain,
                     const Preconditioner& preconditioner, const Options& options, bool may_switch)
    : original_(original),
      system_(system),
      layout_(domain.layout),
      preconditioner_(preconditioner),
      options_(options),
      may_switch_(may_switch),
      krylov_(options.krylov),
      algebra_(domain.runtime, layout_.tiling()),
      matrix_(domain.runtime, system.matrix, layout_, layout_) {}

Iteration::State Iteration::assess(std::span<const double> b, std::vector<double> x) const {
  State state;
  std::vector<double> scaled_x;
  std::vector<double> scaled_b;
  std::vector<double> bounds;
  const double x_norm = largest_magnitude(x);
  for (Index i = 0; i < original_.size; ++i) {
    const Index row = system_.rows[i];
    long double residual = b[row];
    long double size = std::abs(b[row]);
    long double row_norm = 0;
    for (auto entry = original_.row_starts[row]; entry < original_.row_starts[row + 1]; ++entry) {
      const long double term =
          static_cast<long double>(original_.values[entry]) * x[original_.columns[entry]];
      residual -= term;
      size += std::abs(term);
      row_norm += std::abs(original_.values[entry]);
    }
    if (residual != 0) {
      const long double share = std::abs(residual) / (row_norm * x_norm + std::abs(b[row]));
      state.error_by_row_norms = std::max(state.error_by_row_norms, static_cast<double>(share));
    }
    const auto error = static_cast<double>(size > 0 ? std::abs(residual) / size : 0);
    state.rowwise_error = std::max(state.rowwise_error, error);
    // A huge x can swallow b in that sum, and then cancel.
    const long double bound = std::abs(residual) + std::numeric_limits<long double>::epsilon() * size;
    bounds.push_back(static_cast<double>(system_.row_scales[i] * bound));
    const bool is_noise = error <= std::numeric_limits<double>::epsilon() / 2;
    state.residual.push_back(is_noise ? 0 : static_cast<double>(system_.row_scales[i] * residual));
    scaled_b.push_back(system_.row_scales[i] * b[row]);
    scaled_x.push_back(x[i] / system_.column_scales[i]);
  }
  state.residual_norm = length_of(bounds);
  state.backward_error = backward_error(original_, x, b);
  state.scaled_backward_error = backward_error(system_.matrix, scaled_x, scaled_b);
  state.x = std::move(x);
  return state;
}

krylov::Outcome Iteration::run_cycle(std::span<const double> first_residual, krylov::Goal goal,
                                     std::vector<double>& x, bool reopens) {
  // Beyond this, the residual that a Krylov method tracks is mostly not the true one.
  constexpr double greatest_reduction = 1e-12;
  goal.reduction = std::max(greatest_reduction, goal.reduction);
  // At length 1, no square of the residual overflows.
  std::vector<double> unit(first_residual.begin(), first_residual.end());
  const double length = length_of(unit);
  if (length == 0) return {};
  for (double& value : unit) value /= length;
  const Vector residual = algebra_.make();
  const Vector correction = algebra_.make();
  layout_.assign(residual, unit);
  if (preconditioner_.opening) {
    preconditioner_.opening->begin(correction, residual);
    matrix_.accumulate(residual, -1, correction);
    goal.reduction = std::min(1.0, goal.reduction / algebra_.norm(residual));
  } else {
    algebra_.zero(correction);
  }

  const krylov::System system{
      algebra_, [&](const Vector& y, const Vector& v) { matrix_.multiply(y, v); },
      [&](const Vector& z, const Vector& r) { preconditioner_.apply(z, r, reopens); }};
  if (krylov_ == Krylov::gmres) goal.iterations = std::min(goal.iterations, options_.restart);
  const auto method = krylov_ == Krylov::gmres ? krylov::gmres
                      : krylov_ == Krylov::cg  ? krylov::conjugate_gradients
                                               : krylov::richardson;
  const krylov::Outcome outcome = method(system, correction, residual, goal);
  const std::vector<double> step = layout_.collect(correction);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += system_.column_scales[i] * length * step[i];
  return outcome;
}

Iteration::State Iteration::iterate(std::span<const double> b, std::int64_t most_iterations,
                                    const std::function<double(const State&)>& excess, bool reopens) {
  // With an ill-conditioned matrix, rounding can spoil a cycle that the next one makes good.
  const int patience = krylov_ == Krylov::none ? 1 : 3;
  State state = assess(b, std::vector<double>(b.size()));
  double least_norm = state.residual_norm;
  double least_excess = excess(state);
  for (int idle = 0; excess(state) > 1 && state.iterations < most_iterations && idle < patience;) {
    std::vector<double> x = state.x;
    const krylov::Goal goal{0.1 / excess(state), most_iterations - state.iterations};
    const krylov::Outcome outcome = run_cycle(state.residual, goal, x, reopens);
    const std::int64_t iterations = state.iterations + std::max<std::int64_t>(1, outcome.iterations);
    if (State next = assess(b, std::move(x)); std::isfinite(next.residual_norm)) state = std::move(next);
    state.iterations = iterations;
    state.last_cycle = outcome;
    log::debug("after {} iterations the backward error is {:.2g}", iterations, state.backward_error);
    if (outcome.broke_down && krylov_ == Krylov::none) break;
    if (outcome.broke_down && krylov_ == Krylov::cg && may_switch_) krylov_ = Krylov::gmres;
    idle = state.residual_norm < 0.999 * least_norm || excess(state) < 0.5 * least_excess ? 0 : idle + 1;
    least_norm = std::min(least_norm, state.residual_norm);
    least_excess = std::min(least_excess, excess(state));
  }
  algebra_.runtime().wait();
  return state;
}

std::string Iteration::advice(const State& state) const {
  const bool has_strips = options_.method == Method::dirichlet_neumann;
  if (state.last_cycle.broke_down && krylov_ == Krylov::cg)
    return "the matrix is not definite: use --krylov gmres";
  if (krylov_ == Krylov::none) {
    return fmt::format("the iteration {}: try --krylov auto{}",
                       state.last_cycle.broke_down ? "diverges" : "is slow by itself",
                       has_strips ? ", or another --relaxation" : "");
  }
  std::string text = "try fewer --subdomains";
  if (!has_strips && !preconditioner_.summary.interface_is_factored) {
    text += options_.method == Method::schur ? ", --interface direct" : ", more --overlap, --method schur";
  }
  if (krylov_ == Krylov::gmres && state.last_cycle.iterations >= options_.restart)
    text += ", a longer --restart";
  if (state.iterations >= options_.max_iterations) text += ", more --max-iterations";
  return text + ", or --method auto, which also tells whether the matrix is singular";
}

/// Large rows or columns can hide any error from the first measure. A huge diagonal entry that holds an
/// unknown to a value hides it from the second too, because a symmetric scaling leaves that row's b huge.
double Iteration::excess_of(const State& state) const {
  constexpr double slack = 100;
  return std::max({state.backward_error, state.scaled_backward_error, state.error_by_row_norms / slack}) /
         options_.tolerance;
}

/// A matrix that is not definite has no one right scaling, so small rows may still be far from solved. One
/// more cycle mends that.
void Iteration::polish(std::span<const double> b, State& state) {
  const double excess = state.rowwise_error / options_.tolerance;
  if (system_.seems_definite || excess <= 100 || state.iterations >= options_.max_iterations) return;
  std::vector<double> x = state.x;
  const krylov::Goal goal{std::max(1e-8, 1 / excess),
                          std::min(state.iterations + 1, options_.max_iterations - state.iterations)};
  const std::int64_t iterations = state.iterations + run_cycle(state.residual, goal, x).iterations;
  State next = assess(b, std::move(x));
  if (excess_of(next) <= 1 && next.rowwise_error < state.rowwise_error) state = std::move(next);
  state.iterations = iterations;
}

Iteration::Answer Iteration::solve(std::span<const double> b) {
  State state = iterate(b, options_.max_iterations, [&](const State& it) { return excess_of(it); });
  if (excess_of(state) <= 1) {
    polish(b, state);
    return {std::move(state.x), state.backward_error, state.iterations};
  }
  throw Error(fmt::format(
      "not converged: after {} iterations the backward error is {:.2g} ({:.2g} equilibrated), "
      "and the tolerance {:g}; {}",
      state.iterations, state.backward_error, std::max(state.scaled_backward_error, state.error_by_row_norms),
      options_.tolerance, advice(state)));
}

double Iteration::require_regular() {
  const Vector scattered = algebra_.make();
  algebra_.scatter(scattered);
  const std::vector<double> scaled_b = layout_.collect(scattered);
  std::vector<double> b(scaled_b.size());
  for (std::size_t i = 0; i < b.size(); ++i) b[system_.rows[i]] = scaled_b[i] / system_.row_scales[i];
  // Its part along any one direction is about 0.6, and below this in one case of a thousand.
  constexpr double small = 1e-3;
  const State state = iterate(
      b, std::max(options_.max_iterations, Options{}.max_iterations),
      [](const State& it) { return it.residual_norm / small; }, true);
  if (state.residual_norm <= small) return largest_magnitude(state.x);
  throw SingularMatrix(
      fmt::format("the matrix is singular, or too nearly so for this method: it found a solution, but none "
                  "for a random right-hand side in {} iterations; {}",
                  state.iterations, advice(state)));
}

}  // namespace triga::solve::decomposition
