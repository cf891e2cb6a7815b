#include "apps/mdp/solve.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "apps/mdp/fingerprint.hpp"
#include "apps/mdp/graph/rewrite.hpp"
#include "apps/mdp/normalise.hpp"
#include "apps/mdp/objectives/discounted.hpp"
#include "apps/mdp/objectives/finite_horizon.hpp"
#include "apps/mdp/objectives/total_reward.hpp"
#include "apps/mdp/objectives/undiscounted.hpp"
#include "apps/mdp/rehearse.hpp"
#include "apps/mdp/row_sum.hpp"
#include "runtime/error.hpp"
#include "runtime/rehearsal.hpp"

namespace triga::mdp {
namespace {

void check_model(const ModelSummary& summary, const Options& options) {
  // The readers have said where; this is for a model that was built without them.
  if (summary.row_excess > 1.001 * row_sum_tolerance)
    throw InputError(fmt::format("a row's probabilities miss 1 by {:.3g}", summary.row_excess));
  if (summary.first_without_choice != ModelSummary::none) {
    throw InputError(fmt::format("state {}: every action has an infinite reward, which forbids it",
                                 summary.first_without_choice));
  }
  const auto tempting = options.minimize ? summary.first_minus_infinity : summary.first_plus_infinity;
  if (options.objective != Objective::reach && tempting != ModelSummary::none) {
    throw InputError(
        fmt::format("state {0}: a reward is {1}inf, so there is no {2}; {3}inf forbids an action", tempting,
                    options.minimize ? '-' : '+', options.minimize ? "minimum" : "maximum",
                    options.minimize ? '+' : '-'));
  }
}

double error_of(double value, const Solution& solution) {
  if (std::isinf(value)) return 0;
  const double relative = solution.relative_error_bound;
  if (relative >= 1) return solution.error_bound;
  return std::min(solution.error_bound,
                  std::max(std::abs(value) * relative / (1 - relative), solution.error_bound_near_zero));
}

void set_initial_value(std::vector<std::pair<std::int32_t, double>> initial, Solution& solution,
                       Ranks& ranks) {
  std::erase_if(initial, [](const auto& start) { return start.second <= 0; });
  std::ranges::sort(initial);
  double total = 0;
  std::vector<double> values;
  for (const auto& [state, probability] : initial) {
    total += probability;
    if (solution.states.contains(state)) values.push_back(solution.values[state - solution.states.begin]);
  }
  values = ranks.all_gather<double>(values);
  const double rounding = 3 * static_cast<double>(std::ssize(values) - 1) * unit_roundoff;
  for (std::size_t start = 0; start < values.size(); ++start) {
    const double weight = initial[start].second / total;
    solution.initial_value += weight * values[start];
    if (std::isfinite(values[start]))
      solution.initial_error_bound +=
          weight * (error_of(values[start], solution) + rounding * std::abs(values[start]));
  }
}

/// The other objectives scale the rows themselves, as they rewrite them.
bool must_normalise(const ModelSummary& summary, const Options& options) {
  return (options.objective == Objective::reward && summary.row_correction > 0) ||
         (options.objective != Objective::reach && summary.reward_correction > 0);
}

void judge_convergence(const Options& options, Solution& solution) {
  const auto [absolute, relative] = tolerances_of(options);
  const bool was_cut_short = !solution.shortfall.empty();
  const std::string cause =
      was_cut_short ? solution.shortfall : "double precision cannot resolve these values more finely";
  solution.shortfall.clear();
  // Backward induction is exact but for rounding, so there is nothing for a tolerance to ask of it.
  if (!options.horizon && relative && !(solution.relative_error_bound <= *relative)) {
    solution.shortfall = fmt::format("the relative error bound is {:.2g} and its tolerance {:g}; {}",
                                     solution.relative_error_bound, *relative, cause);
  }
  if (!options.horizon && absolute && !(solution.error_bound <= *absolute) && (!relative || was_cut_short)) {
    solution.shortfall = fmt::format("the error bound is {:.2g} and the tolerance {:g}; {}",
                                     solution.error_bound, *absolute, cause);
  }
  solution.converged = solution.shortfall.empty();
}

std::vector<std::int32_t> names_of(const std::vector<std::int32_t>& policy, const ChoiceNames& choices) {
  std::vector<std::int32_t> names(policy.size(), unnamed);
  if (choices.names.empty()) return names;
  for (std::size_t state = 0; state < policy.size(); ++state) {
    names[state] = choices.names[static_cast<std::size_t>(choices.first_choice[state] + policy[state])];
  }
  return names;
}

Solution solve_objective(Runtime& runtime, Model model, const Options& options, Journal* journal) {
  if (options.objective == Objective::reward) {
    return options.horizon ? solve_finite_horizon(runtime, std::move(model), options, journal)
                           : solve_discounted(runtime, std::move(model), options, journal);
  }
  model = make_sparse(runtime, std::move(model));
  if (options.objective == Objective::total)
    return solve_total_reward(runtime, std::move(model), options, journal);
  return options.horizon ? solve_bounded_reach(runtime, std::move(model), options, journal)
                         : solve_undiscounted(runtime, std::move(model), options, journal);
}

}  // namespace

Tolerances tolerances_of(const Options& options) {
  if (!options.tolerance && !options.relative_tolerance) return {usual_tolerance, usual_tolerance};
  return {options.tolerance, options.relative_tolerance};
}

void validate(const Options& options) {
  if (!(options.discount >= 0 && options.discount <= 1)) {
    throw InputError(fmt::format("the discount must be from 0 to 1, not {}", options.discount));
  }
  if (const double tolerance = options.tolerance.value_or(1); !(tolerance > 0 && std::isfinite(tolerance)))
    throw InputError(fmt::format("the tolerance must be above 0, not {}", tolerance));
  if (const double share = options.relative_tolerance.value_or(0.5); !(share > 0 && share < 1))
    throw InputError(fmt::format("the relative tolerance must be above 0 and below 1, not {}", share));
  if (options.horizon && *options.horizon < 0) {
    throw InputError(fmt::format("the horizon must be 0 or more steps, not {}", *options.horizon));
  }
  if (options.max_iterations && *options.max_iterations < 1)
    throw InputError("the iteration limit must be at least 1");
  if (options.objective != Objective::reward && options.discount != 1) {
    throw InputError("reaching a label and total reward take no discount");
  }
  if ((options.objective == Objective::until || options.objective == Objective::total) && options.horizon) {
    throw InputError("total reward takes no horizon");
  }
  if (options.objective == Objective::reward && !options.horizon && options.discount == 1) {
    throw InputError("no objective; give a horizon or a discount below 1, or ask for the total reward");
  }
  if (options.policy_per_step && !options.horizon) throw InputError("a policy per step needs a horizon");
}

Solution solve(Runtime& runtime, Model model, const Options& options) {
  Solution solution;
  runtime.ranks().together([&] {
    validate(options);
    check_model(model.summary, options);
    if (is_rehearsal(runtime)) {
      solution = rehearse(runtime, std::move(model), options);
      solution.converged = true;
      return;
    }
    const ChoiceNames choice_names = std::move(model.choice_names);
    const auto initial = model.info.initial;
    const bool has_names = !model.info.action_names.empty();
    const bool numbers_actions = model.info.numbers_actions;
    const IndexRange states = model.tiling.share();

    const bool normalises = must_normalise(model.summary, options);
    const Fingerprint print =
        keeps_checkpoints(runtime) ? fingerprint_of(runtime, model, options, normalises) : Fingerprint();
    Journal journal(runtime, print, earlier_fingerprint(print), normalises);
    if (normalises) normalise(runtime, model);
    solution = solve_objective(runtime, std::move(model), options, &journal);
    solution.resumed_from = journal.checkpoint().resumed_from();
    solution.states = states;
    set_initial_value(initial, solution, runtime.ranks());
    solution.has_infinite_values = runtime.ranks().any(
        std::ranges::any_of(solution.values, [](double value) { return std::isinf(value); }));
    judge_convergence(options, solution);
    if (has_names) solution.action_names = names_of(solution.policy, choice_names);
    if (!numbers_actions) return;
    solution.policy = names_of(solution.policy, choice_names);
    for (auto& policy : solution.policy_per_step) policy = names_of(policy, choice_names);
  });
  return solution;
}

}  // namespace triga::mdp
