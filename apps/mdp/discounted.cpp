#include "apps/mdp/discounted.hpp"

#include <fmt/core.h>

#include <cmath>

#include "apps/mdp/converge.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

/// The optimal values, and those of the greedy policy, exceed the newest ones by between `low` and `high`.
struct Enclosure {
  double low;
  double high;

  [[nodiscard]] double width() const { return high - low; }
  [[nodiscard]] double nearest_to_zero() const { return std::clamp(0.0, low, high); }
};

/// The bounds of MacQueen (1966) and Porteus (1971), for rows that need not sum to 1.
Enclosure enclose(const Residual& residual, const Bellman& bellman) {
  const auto total = [](double change, double persistence) {
    return change * (persistence / (1 - persistence));
  };
  const double least = residual.least - residual.rounding;
  const double greatest = residual.greatest + residual.rounding;
  const double low =
      std::min(total(least, bellman.least_persistence()), total(least, bellman.greatest_persistence()));
  const double high =
      std::max(total(greatest, bellman.least_persistence()), total(greatest, bellman.greatest_persistence()));
  const double slack = residual.rounding + 8 * unit_roundoff * std::max(-low, high);
  return {low - slack, high + slack};
}

}  // namespace

Solution solve_discounted(Runtime& runtime, Model model, const Options& options, Journal* journal) {
  const double greatest_row_sum = model.summary.greatest_row_sum;
  Bellman bellman(runtime, std::move(model), options.discount, options.minimize);
  if (bellman.greatest_persistence() >= 1) {
    throw InputError(fmt::format("a discount of {} is too near 1 for rows that sum to as much as {}",
                                 options.discount, greatest_row_sum));
  }
  Iterate iterate(bellman, 0, 0, journal);
  Progress progress = runtime.progress("solving");
  // The whole width must be within the tolerance, so that the policy is too.
  const Goal goal{
      .distance = [&](const Residual& residual) { return enclose(residual, bellman).width(); },
      .target = options.tolerance * 0.99,
      .safe_shift = [&](const Residual& residual) { return enclose(residual, bellman).nearest_to_zero(); }};

  Outcome outcome = converge(iterate, goal, options, progress);
  for (int move = 0; outcome.stop == Stop::rounding && move < most_origin_moves; ++move) {
    iterate.move_origin(outcome.residual.magnitude);
    outcome = converge(iterate, goal, options, progress);
  }

  // Values that may be right as they are stay so, which keeps an absorbing state's 0 exact.
  const Enclosure enclosure = enclose(outcome.residual, bellman);
  const double shift = enclosure.nearest_to_zero() == 0 ? 0 : enclosure.low + enclosure.width() / 2;
  if (shift != 0) iterate.shift(shift);
  const double magnitude = outcome.residual.magnitude + std::abs(shift);
  iterate.journal().finish(iterate.sweeps());

  Solution solution = describe_effort(iterate, outcome.stop);
  solution.error_bound = std::max(enclosure.high - shift, shift - enclosure.low) +
                         unit_roundoff * (2 * magnitude + iterate.origin_magnitude());
  solution.policy = iterate.policy_on_host();
  solution.values = iterate.in_model_terms(iterate.values_on_host());

  return solution;
}

}  // namespace triga::mdp
