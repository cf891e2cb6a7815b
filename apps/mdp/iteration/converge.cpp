#include "apps/mdp/iteration/converge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "apps/mdp/iteration/krylov.hpp"
#include "runtime/support/log.hpp"

namespace triga::mdp {
namespace {

constexpr std::int64_t least_budget = 8;
constexpr std::int64_t first_budget = 16;
constexpr std::int64_t greatest_budget = 1024;
/// An evaluation aims to cut the distance by a factor between these two.
constexpr double loosest_forcing = 0.1;
constexpr double tightest_forcing = 1e-4;
/// An iteration of BiCGStab takes about as long as this many sweeps of a sparse policy.
constexpr std::int64_t krylov_cost = 6;

/// Predicts the sweeps still needed from the latest rate of contraction.
class Forecast {
 public:
  void observe(double from, double to, std::int64_t sweeps) {
    decay_ = std::log(from / to) / static_cast<double>(sweeps);
  }

  [[nodiscard]] double sweeps(double from, double to) const {
    return decay_ > 0 ? std::log(from / to) / decay_ : std::numeric_limits<double>::infinity();
  }

  /// How many to submit before measuring again.
  [[nodiscard]] std::int64_t batch(double from, double to, std::int64_t done) const {
    const auto most = static_cast<double>(most_in_batch(done));
    const double wanted = std::ceil(sweeps(from, to));
    return static_cast<std::int64_t>(wanted < most ? std::max(wanted, 1.0) : most);
  }

 private:
  double decay_ = 0;
};

bool is_noise(const Residual& residual) {
  return residual.size() <= 2 * residual.rounding;
}

/// Decides how far to evaluate each policy, from how well the last evaluation's progress survived the
/// improvement that followed it.
class Evaluator {
 public:
  Evaluator(Iterate& iterate, const Goal& goal) : iterate_(iterate), goal_(goal) {}

  void evaluate(double distance) {
    const double target = std::max(goal_.target / 2, forcing_ * distance);
    start_ = reached_ = distance;
    ran_out_ = false;
    if (steady_rounds_ >= 2 && iterate_.sweeps() >= next_krylov_ && try_krylov(target)) return;
    for (std::int64_t left = budget_; reached_ > target;) {
      ran_out_ = left == 0;
      if (ran_out_) break;
      const std::int64_t batch = std::min(left, forecast_.batch(reached_, target, 2 * iterate_.sweeps()));
      iterate_.follow(batch);
      left -= batch;
      const Residual residual = iterate_.residual();
      forecast_.observe(reached_, goal_.distance(residual), batch);
      reached_ = goal_.distance(residual);
      if (is_noise(residual)) break;
    }
  }

  /// `distance` is that of the improvement after `evaluate`. Returns whether evaluating is of any use.
  bool review(double distance) {
    const bool policy_held = distance <= 1.25 * reached_;

    forcing_ = policy_held ? std::max(tightest_forcing, forcing_ / 10) : loosest_forcing;
    if (ran_out_)
      budget_ = std::clamp(policy_held ? 2 * budget_ : budget_ / 2, least_budget, greatest_budget);
    if (!policy_held) steady_rounds_ = 0;
    if (policy_held && ran_out_) ++steady_rounds_;
    return policy_held || distance < start_ / 2;
  }

 private:
  /// A failed attempt costs half of all the work so far, and the next comes when that work has trebled.
  bool try_krylov(double target) {
    const std::int64_t iterations = std::max<std::int64_t>(8, iterate_.sweeps() / (2 * krylov_cost));
    if (forecast_.sweeps(reached_, target) < static_cast<double>(2 * krylov_cost * iterations)) return false;
    const bool helped =
        evaluate_by_krylov(iterate_, std::min(target / reached_, loosest_forcing), iterations);
    log::debug("BiCGStab, with up to {} iterations, {}", iterations, helped ? "helped" : "did not help");
    if (helped) {
      iterate_.follow(1);
      reached_ = goal_.distance(iterate_.residual());
    }
    if (reached_ > start_ / 2) next_krylov_ = 2 * iterate_.sweeps();
    return helped;
  }

  Iterate& iterate_;
  const Goal& goal_;
  Forecast forecast_;
  std::int64_t budget_ = first_budget;
  double forcing_ = loosest_forcing;
  /// The last evaluation's distances, and whether it used up its budget.
  double start_ = 0;
  double reached_ = 0;
  bool ran_out_ = false;
  /// Evaluations since the policy last changed much that were cut short by their budget.
  int steady_rounds_ = 0;
  std::int64_t next_krylov_ = 0;
};

}  // namespace

std::int64_t iterations_left(const Iterate& iterate, const Options& options, std::int64_t sweep_limit) {
  return options.max_iterations ? *options.max_iterations - iterate.improvements()
                                : sweep_limit - iterate.sweeps();
}

Outcome converge(Iterate& iterate, const Goal& goal, const Options& options, Progress& progress) {
  Evaluator evaluator(iterate, goal);
  Forecast forecast;
  std::optional<double> first_distance;
  double distance = 0;
  double best_distance = std::numeric_limits<double>::infinity();
  std::int64_t best_sweep = iterate.sweeps();
  /// Until this sweep, no policy is evaluated.
  std::int64_t plain_until = options.method == Method::value ? std::numeric_limits<std::int64_t>::max() : 0;
  bool evaluated = false;

  for (std::int64_t batch = 1;;) {
    iterate.improve(batch);
    const Residual residual = iterate.residual();
    const double last_distance = std::exchange(distance, goal.distance(residual));
    log::debug("iteration {}, sweep {}: distance {:.3g}", iterate.improvements(), iterate.sweeps(), distance);
    if (distance <= goal.target) return {Stop::reached, residual};
    if (iterations_left(iterate, options, goal.sweep_limit) <= 0) return {Stop::iteration_limit, residual};
    // On a periodic chain rounding errors pile up, and the residual stalls far above one sweep's rounding.
    const bool stalled = distance >= best_distance && residual.size() <= 0x1p-36 * residual.magnitude;
    if (is_noise(residual) || stalled) return {Stop::rounding, residual};
    if (iterate.sweeps() >= goal.last_sweep) return {Stop::last_sweep, residual};

    if (first_distance && !evaluated) forecast.observe(last_distance, distance, batch);
    first_distance = std::max(first_distance.value_or(distance), distance);
    progress.update(std::log(*first_distance / distance) / std::log(*first_distance / goal.target));
    if (distance < best_distance) std::tie(best_distance, best_sweep) = std::pair(distance, iterate.sweeps());

    // Value iteration converges from any start, which policy iteration on inexact values need not.
    const bool is_lost = iterate.sweeps() > 4 * best_sweep + 4 * greatest_budget;
    const bool is_wasteful = evaluated && !evaluator.review(distance) && options.method == Method::automatic;
    if (is_lost || is_wasteful) plain_until = std::max(plain_until, 2 * iterate.sweeps());
    if (is_lost) best_sweep = iterate.sweeps();

    if (const double shift = goal.safe_shift ? goal.safe_shift(residual) : 0; std::abs(shift) > distance) {
      iterate.shift(shift);
    }
    evaluated = iterate.sweeps() >= plain_until;
    if (evaluated) evaluator.evaluate(distance);
    batch = evaluated ? 1
                      : std::min(forecast.batch(distance, goal.target, iterate.sweeps()),
                                 iterations_left(iterate, options, goal.sweep_limit));
  }
}

Solution describe_effort(const Iterate& iterate, Stop stop) {
  return {.shortfall = stop == Stop::iteration_limit
                           ? fmt::format("the limit was reached after {} iterations", iterate.improvements())
                           : "",
          .method = iterate.sweeps() > iterate.improvements() ? Method::policy : Method::value,
          .iterations = iterate.improvements(),
          .sweeps = iterate.sweeps()};
}

}  // namespace triga::mdp
