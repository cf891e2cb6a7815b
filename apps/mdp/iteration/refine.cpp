#include "apps/mdp/iteration/refine.hpp"

#include <algorithm>
#include <cmath>

#include "apps/mdp/graph/zero_values.hpp"
#include "apps/mdp/iteration/interval_iteration.hpp"
#include "apps/mdp/iteration/relative_bound.hpp"
#include "apps/mdp/iteration/small_values.hpp"
#include "runtime/all_reduce.hpp"
#include "runtime/support/log.hpp"
#include "runtime/support/numbers.hpp"

namespace triga::mdp {
namespace {

/// How far below the error bound a value that it hides is assumed to lie.
constexpr double assumed_share = 0x1p-10;
/// Shares of an interval's width that a sweep takes. Below the first, to solve for the small values is
/// quicker; below the second, the interval has stalled, as it does where a value cancels.
constexpr double good_pace = 1.0 / 64;
constexpr double least_pace = 1.0 / usual_sweep_limit;

double first_tolerance(const Iterate& iterate, const Tolerances& tolerances) {
  const ModelSummary& summary = iterate.bellman().summary();
  const double best =
      iterate.bellman().minimizes() ? summary.lowest_reward_size : summary.highest_reward_size;
  // Where every state's best reward is 0, the others still set the scale.
  const double reward = best > 0 ? best : std::max({-summary.least_reward, summary.greatest_reward, 0.0});
  const auto [absolute, relative] = tolerances;
  // A tolerance above every reward would only bury the values in noise.
  const bool is_of_use =
      absolute && (!relative || reward == 0 || reward >= *absolute || iterate.journal().is_inherited());
  return is_of_use ? *absolute : std::max(*relative * (reward > 0 ? reward : 1), underflow_error);
}

class Refiner {
 public:
  Refiner(Iterate& iterate, const Options& options, const AbsoluteSolver& solver,
          const PartSolver& part_solver)
      : iterate_(iterate),
        options_(options),
        solver_(solver),
        part_solver_(part_solver),
        tolerances_(tolerances_of(options)),
        ranks_(iterate.bellman().runtime().ranks()),
        progress_(iterate.bellman().runtime().progress("solving")),
        sign_(iterate.bellman().minimizes() ? -1 : 1),
        tolerance_(first_tolerance(iterate, tolerances_)) {}

  Solution run() {
    estimate_ = solver_(tolerance_, progress_);
    if (iterate_.journal().sweeps_on_given_rows() > 0) estimate_ = solver_(tolerance_, progress_);
    if (tolerances_.relative) refine(*tolerances_.relative);

    const Journal::Scope kept(iterate_.journal(), [this](CheckpointState& state) {
      if (!tolerances_.relative) return;
      iterate_.keep(state, "final values", estimate_.values);
      iterate_.keep(state, "final policy", estimate_.policy);
      iterate_.keep(state, "final errors", errors_);
    });
    iterate_.journal().finish(iterate_.sweeps());

    Solution solution = describe_effort(iterate_, estimate_.stop);
    solution.values = std::move(estimate_.values);
    solution.policy = std::move(estimate_.policy);
    solution.error_bound = estimate_.error_bound;
    if (tolerances_.relative)
      set_relative_bound(solution, errors_, iterate_.bellman().summary(), *tolerances_.relative, ranks_);
    return solution;
  }

 private:
  void refine(double relative) {
    for (bool is_first = true;; is_first = false) {
      // While the journal is replayed the vectors mean nothing, but they have their sizes.
      errors_.assign(estimate_.values.size(), estimate_.error_bound);
      const auto sizes = iterate_.journal().recall(iterate_.sweeps(), [this] { return survey(); });
      const double least = sizes[0];
      const double radius = estimate_.radius;
      const bool is_relative_met =
          least == infinity || error_of(least) <= relative * (least - error_of(least));
      if ((is_relative_met && radius <= tolerances_.absolute.value_or(infinity)) || radius == infinity)
        return;
      if (iterations_left(iterate_, options_) <= 0) estimate_.stop = Stop::iteration_limit;
      if (estimate_.stop == Stop::iteration_limit) return;
      if (is_first) mention_earlier_release();

      const double wanted = relative / 4 * (least > 2 * radius ? least - radius : assumed_share * radius);
      const double next = std::max({wanted, finest_share * sizes[1], underflow_error});
      if (is_relative_met || radius > tolerance_ || next >= radius || next > tolerance_ / 2) return narrow();
      tolerance_ = next;
      estimate_ = solver_(tolerance_, progress_);
    }
  }

  [[nodiscard]] double error_of(double value) const {
    return std::min(estimate_.error_bound, estimate_.radius + 2 * unit_roundoff * std::abs(value));
  }

  /// Sets the errors, and the values that are exactly 0. Gives the least and the greatest size of the others.
  Journal::Numbers survey() {
    std::vector<double>& values = estimate_.values;
    std::ranges::transform(values, errors_.begin(), [this](double value) { return error_of(value); });
    const bool may_vanish =
        std::ranges::any_of(values, [this](double value) { return std::abs(value) <= error_of(value); });
    if (estimate_.radius < infinity && ranks_.any(may_vanish)) settle_zeros();

    double least = infinity;
    double greatest = 0;
    for (std::size_t own = 0; own < values.size(); ++own) {
      if (errors_[own] > 0) least = std::min(least, std::abs(values[own]));
      greatest = std::max(greatest, std::abs(values[own]));
    }
    return {min_over(ranks_, least), max_over(ranks_, greatest)};
  }

  void settle_zeros() {
    const Bellman& bellman = iterate_.bellman();
    const Intervals own = intervals();
    const auto choices =
        reshare(ranks_,
                find_zero_values(bellman.runtime(), bellman.model(), bellman.discount(),
                                 ranks_.all_gather<double>(own.lower), ranks_.all_gather<double>(own.upper)),
                bellman.tiling(), iterate_.first_tiling());
    for (std::size_t state = 0; state < choices.size(); ++state) {
      if (choices[state] < 0) continue;
      estimate_.values[state] = errors_[state] = 0;
      estimate_.policy[state] = choices[state];
    }
  }

  /// Around the values to maximise, which have the sign of the rewards if those have only one.
  [[nodiscard]] Intervals intervals() const {
    const ModelSummary& summary = iterate_.bellman().summary();
    const auto [least, greatest] =
        std::minmax({sign_ * summary.least_reward, sign_ * summary.greatest_reward});
    Intervals intervals{errors_, errors_, estimate_.policy};
    for (std::size_t own = 0; own < errors_.size(); ++own) {
      const double value = sign_ * estimate_.values[own];
      const double error = errors_[own] * (1 + 4 * unit_roundoff) + unit_roundoff * std::abs(value);
      intervals.lower[own] = std::max(value - error, least >= 0 ? 0 : -infinity);
      intervals.upper[own] = std::min(value + error, greatest <= 0 ? 0 : infinity);
    }
    return intervals;
  }

  void narrow() {
    Intervals bounds = intervals();
    estimate_.stop = narrow_intervals(iterate_, bounds, options_, good_pace, progress_);
    if (estimate_.stop == Stop::rounding) {
      solve_small_values(iterate_, bounds, options_, part_solver_, progress_);
      estimate_.stop = narrow_intervals(iterate_, bounds, options_, least_pace, progress_);
    }
    for (std::size_t own = 0; own < errors_.size(); ++own) {
      const double lower = bounds.lower[own];
      const double upper = bounds.upper[own];
      const double middle = lower <= 0 && upper >= 0 ? 0 : lower + (upper - lower) / 2;
      // Adding keeps a zero positive.
      estimate_.values[own] = sign_ * middle + 0;
      errors_[own] = std::max(upper - middle, middle - lower) * (1 + 4 * unit_roundoff);
    }
    estimate_.policy = std::move(bounds.policy);
    estimate_.error_bound = iterate_.journal().recall(iterate_.sweeps(), [this] {
      double bound = estimate_.error_bound;
      for (const double error : errors_) bound = std::max(bound, error);
      return Journal::Numbers{max_over(ranks_, bound)};
    })[0];
  }

  void mention_earlier_release() const {
    Journal& journal = iterate_.journal();
    if (!journal.is_inherited() || journal.sweeps_on_given_rows() > 0 || ranks_.rank() != 0) return;
    if (journal.checkpoint().earlier_problem())
      log::warning(
          "the checkpoint is of an earlier release: the run now goes on to the relative tolerance too");
  }

  Iterate& iterate_;
  const Options& options_;
  const AbsoluteSolver& solver_;
  const PartSolver& part_solver_;
  Tolerances tolerances_;
  Ranks& ranks_;
  Progress progress_;
  /// Turns the model's values into those to maximise, and back.
  double sign_;
  /// The last that the solver was asked for.
  double tolerance_;
  Estimate estimate_;
  /// A bound for each value.
  std::vector<double> errors_;
};

}  // namespace

Solution solve_to_tolerances(Iterate& iterate, const Options& options, const AbsoluteSolver& solver,
                             const PartSolver& part_solver) {
  return Refiner(iterate, options, solver, part_solver).run();
}

}  // namespace triga::mdp
