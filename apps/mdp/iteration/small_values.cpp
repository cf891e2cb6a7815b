#include "apps/mdp/iteration/small_values.hpp"

// A value is monotone in those of its successors. So if the states that are known are replaced by their lower
// bounds, the rest of the model gives lower bounds for the others, and likewise upper ones.

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "apps/mdp/graph/rewrite.hpp"
#include "apps/mdp/iteration/relative_bound.hpp"
#include "apps/mdp/model_builder.hpp"
#include "runtime/support/numbers.hpp"

namespace triga::mdp {
namespace {

constexpr double least_double = std::numeric_limits<double>::denorm_min();
/// Of the relative tolerance, for one round. The errors of up to some 25 rounds add up, on both sides.
constexpr double share_of_round = 1.0 / 128;

/// Its vectors cover all states.
class SmallValues {
 public:
  SmallValues(const Iterate& iterate, const Intervals& own, const Options& options, const PartSolver& solver,
              Progress& progress)
      : bellman_(iterate.bellman()),
        runtime_(bellman_.runtime()),
        solver_(solver),
        progress_(progress),
        options_(options),
        allowed_(share_of_round * tolerances_of(options).relative.value_or(1)),
        bounds_{runtime_.ranks().all_gather<double>(own.lower),
                runtime_.ranks().all_gather<double>(own.upper),
                runtime_.ranks().all_gather<std::int32_t>(own.policy)},
        open_(bounds_.lower.size()) {
    if (options.max_iterations) options_.max_iterations = iterations_left(iterate, options);
    for (std::size_t state = 0; state < open_.size(); ++state)
      open_[state] = is_precise(state, bounds_.upper[state] - bounds_.lower[state]) ? 0 : 1;
  }

  /// Gives the sweeps, and those over all choices.
  Journal::Numbers run() {
    for (double last = infinity;;) {
      double least = infinity;
      double greatest = 0;
      for (std::size_t state = 0; state < open_.size(); ++state) {
        if (open_[state] == 0) continue;
        least = std::min(least, std::max(bounds_.lower[state], -bounds_.upper[state]));
        greatest = std::max({greatest, -bounds_.lower[state], bounds_.upper[state]});
      }
      if (greatest == 0 || !(greatest < last / 2)) break;
      last = greatest;
      exponent_ = std::ilogb(greatest);
      if (!narrow(std::max(finest_share, allowed_ / 4 * std::ldexp(least, -exponent_)))) break;
    }
    return effort_;
  }

  [[nodiscard]] Intervals share(IndexRange states) const {
    const auto of = [&](const auto& all) {
      return std::vector(all.begin() + states.begin, all.begin() + states.end);
    };
    return {of(bounds_.lower), of(bounds_.upper), of(bounds_.policy)};
  }

 private:
  [[nodiscard]] bool is_precise(std::size_t state, double error) const {
    const double size = std::max(std::abs(bounds_.lower[state]), std::abs(bounds_.upper[state]));
    return error <= std::max(allowed_ * size, underflow_error / 256);
  }

  /// A bound on the reward and the discounted values that follow it: from below if `side` is -1, or above if
  /// it is 1. The values of the open states count only `with_open`.
  [[nodiscard]] double bound_on(const Choice& choice, double side, bool with_open) const {
    const std::vector<double>& values = side < 0 ? bounds_.lower : bounds_.upper;
    double sum = choice.reward;
    double size = std::abs(sum);
    for (std::size_t i = 0; i < choice.successors.size(); ++i) {
      if (!with_open && open_[choice.successors[i]] != 0) continue;
      const double term = bellman_.discount() * choice.probabilities[i] * values[choice.successors[i]];
      sum += term;
      size += std::abs(term);
    }
    const auto roundings = static_cast<double>(2 * choice.successors.size() + 8);
    return sum + side * (size * (roundings * unit_roundoff + bellman_.summary().row_excess) +
                         roundings * least_double);
  }

  /// A run stops at a state that is known, and earns its bound on the way there. The values are scaled to
  /// about 1, and so choices that surely lose, whose rewards may be of any size, are forbidden.
  [[nodiscard]] Model part_of(const Model& rows, double side) const {
    ModelBuilder builder(runtime_);
    builder.begin_like(rows);
    visit_choices(rows, [&](std::int32_t state, std::int32_t /*index*/, const Choice& choice) {
      if (open_[state] == 0) return builder.add_choice(state, {});
      if (std::isinf(choice.reward) || bound_on(choice, 1, true) < bounds_.lower[state])
        return builder.add_choice(state, {.reward = -infinity});
      builder.add_choice(state, {choice.successors, choice.probabilities,
                                 std::ldexp(bound_on(choice, side, false), -exponent_)});
    });
    return builder.finish();
  }

  /// Its radius is infinite if the iterations ran out.
  Estimate solve_part(const Model& rows, double side, double tolerance) {
    if (options_.max_iterations.value_or(1) < 1) return {};
    Bellman bellman(runtime_, part_of(rows, side), bellman_.discount(), false);
    Iterate part(bellman, 0);
    const Estimate own = solver_(part, options_, tolerance, progress_);
    effort_[0] += static_cast<double>(part.sweeps());
    effort_[1] += static_cast<double>(part.improvements());
    if (options_.max_iterations) *options_.max_iterations -= part.improvements();
    if (own.stop == Stop::iteration_limit) return {};
    return {.values = runtime_.ranks().all_gather<double>(own.values),
            .policy = runtime_.ranks().all_gather<std::int32_t>(own.policy),
            .radius = own.radius};
  }

  /// Returns whether both parts were solved.
  bool narrow(double tolerance) {
    const Model rows = keep_rows_of(runtime_, bellman_.model(), open_);
    const Estimate below = solve_part(rows, -1, tolerance);
    if (below.radius == infinity) return false;
    const Estimate above = solve_part(rows, 1, tolerance);
    if (above.radius == infinity) return false;

    const auto bound = [&](const Estimate& estimate, std::size_t state, double side) {
      const double value = estimate.values[state];
      const double error = estimate.radius * (1 + 4 * unit_roundoff) + 4 * unit_roundoff * std::abs(value);
      return std::ldexp(value + side * error, exponent_) + side * least_double;
    };
    const double error = std::ldexp(below.radius + above.radius, exponent_);
    for (std::size_t state = 0; state < open_.size(); ++state) {
      if (open_[state] == 0) continue;
      bounds_.lower[state] = std::max(bounds_.lower[state], bound(below, state, -1));
      bounds_.upper[state] = std::min(bounds_.upper[state], bound(above, state, 1));
      bounds_.policy[state] = below.policy[state];
      if (is_precise(state, error)) open_[state] = 0;
    }
    return true;
  }

  const Bellman& bellman_;
  Runtime& runtime_;
  const PartSolver& solver_;
  Progress& progress_;
  /// With the iterations that are left.
  Options options_;
  /// The relative error at which a state is known.
  double allowed_;
  Intervals bounds_;
  StateSet open_;
  /// The unit of this round's values is 2 to this power.
  int exponent_ = 0;
  Journal::Numbers effort_{};
};

}  // namespace

void solve_small_values(Iterate& iterate, Intervals& intervals, const Options& options,
                        const PartSolver& solver, Progress& progress) {
  const Journal::Numbers effort = iterate.journal().recall(iterate.sweeps(), [&] {
    SmallValues small(iterate, intervals, options, solver, progress);
    const Journal::Numbers spent = small.run();
    intervals = small.share(iterate.first_share());
    return spent;
  });
  iterate.count_sweeps(static_cast<std::int64_t>(effort[0]));
  iterate.count_improvements(static_cast<std::int64_t>(effort[1]));
}

}  // namespace triga::mdp
