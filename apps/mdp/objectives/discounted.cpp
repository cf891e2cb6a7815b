#include "apps/mdp/objectives/discounted.hpp"

#include <fmt/core.h>

#include <cmath>

#include "apps/mdp/iteration/refine.hpp"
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
Enclosure enclose(const Residual& residual, const Iterate& iterate) {
  const ContractionBounds rows = iterate.sweeps() <= iterate.journal().sweeps_on_given_rows()
                                     ? iterate.bellman().given_contraction()
                                     : iterate.bellman().contraction();
  const auto total = [](double change, double contraction) {
    return change * (contraction / (1 - contraction));
  };
  const double least = residual.least - residual.rounding;
  const double greatest = residual.greatest + residual.rounding;
  const double low = std::min(total(least, rows.least), total(least, rows.greatest));
  const double high = std::max(total(greatest, rows.least), total(greatest, rows.greatest));
  const double slack = residual.rounding + 8 * unit_roundoff * std::max(-low, high);
  return {low - slack, high + slack};
}

Estimate estimate(Iterate& iterate, const Options& options, double tolerance, Progress& progress) {
  // The whole width must be within the tolerance, so that the policy is too.
  const Goal goal{
      .distance = [&](const Residual& residual) { return enclose(residual, iterate).width(); },
      .target = tolerance * 0.99,
      .safe_shift = [&](const Residual& residual) { return enclose(residual, iterate).nearest_to_zero(); }};

  Outcome outcome = converge(iterate, goal, options, progress);
  for (int move = 0; outcome.stop == Stop::rounding && move < most_origin_moves; ++move) {
    iterate.move_origin(outcome.residual.magnitude);
    outcome = converge(iterate, goal, options, progress);
  }

  // Values that may be right as they are stay so, which keeps an absorbing state's 0 exact.
  const Enclosure enclosure = enclose(outcome.residual, iterate);
  const double shift = enclosure.nearest_to_zero() == 0 ? 0 : enclosure.low + enclosure.width() / 2;
  if (shift != 0) iterate.shift(shift);
  iterate.journal().pass_absolute_end(iterate.sweeps());

  const double distance = std::max(enclosure.high - shift, shift - enclosure.low);
  const double magnitude = outcome.residual.magnitude + std::abs(shift);
  return {.values = iterate.in_model_terms(iterate.values_on_host()),
          .policy = iterate.policy_on_host(),
          .radius = distance + unit_roundoff * 2 * magnitude,
          .error_bound = distance + unit_roundoff * (2 * magnitude + iterate.origin_magnitude()),
          .stop = outcome.stop};
}

}  // namespace

Solution solve_discounted(Runtime& runtime, Model model, const Options& options, Journal* journal) {
  Bellman bellman(runtime, std::move(model), options.discount, options.minimize);
  if (bellman.contraction().greatest >= 1) {
    throw InputError(
        fmt::format("a discount of {} is within rounding of 1; ask for the total reward", options.discount));
  }
  Iterate iterate(bellman, 0, 0, journal);
  return solve_to_tolerances(
      iterate, options,
      [&](double tolerance, Progress& progress) { return estimate(iterate, options, tolerance, progress); },
      estimate);
}

}  // namespace triga::mdp
