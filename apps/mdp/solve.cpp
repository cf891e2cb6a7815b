#include "apps/mdp/solve.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "apps/mdp/discounted.hpp"
#include "apps/mdp/fingerprint.hpp"
#include "apps/mdp/finite_horizon.hpp"
#include "apps/mdp/graph/rewrite.hpp"
#include "apps/mdp/rehearse.hpp"
#include "apps/mdp/undiscounted.hpp"
#include "runtime/error.hpp"
#include "runtime/rehearsal.hpp"

namespace triga::mdp {
namespace {

void check_rewards(const ModelSummary& summary, const Options& options) {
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

double initial_value(const ModelInfo& info, const Solution& solution, Ranks& ranks) {
  auto initial = info.initial;
  std::ranges::sort(initial);
  std::vector<double> terms;
  for (const auto& [state, probability] : initial) {
    if (probability > 0 && solution.states.contains(state)) {
      terms.push_back(probability * solution.values[static_cast<std::size_t>(state - solution.states.begin)]);
    }
  }
  double sum = 0;
  for (const double term : ranks.all_gather<double>(terms)) sum += term;
  return sum;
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
  return options.horizon ? solve_bounded_reach(runtime, std::move(model), options, journal)
                         : solve_undiscounted(runtime, std::move(model), options, journal);
}

}  // namespace

void validate(const Options& options) {
  if (!(options.discount >= 0 && options.discount <= 1)) {
    throw InputError(fmt::format("the discount must be from 0 to 1, not {}", options.discount));
  }
  if (!(options.tolerance > 0 && std::isfinite(options.tolerance))) {
    throw InputError(fmt::format("the tolerance must be above 0, not {}", options.tolerance));
  }
  if (options.horizon && *options.horizon < 0) {
    throw InputError(fmt::format("the horizon must be 0 or more steps, not {}", *options.horizon));
  }
  if (options.max_iterations && *options.max_iterations < 1)
    throw InputError("the iteration limit must be at least 1");
  if (options.objective != Objective::reward && options.discount != 1) {
    throw InputError("reaching a label and total reward until a label take no discount");
  }
  if (options.objective == Objective::until && options.horizon) {
    throw InputError("total reward until a label takes no horizon");
  }
  if (options.objective == Objective::reward && !options.horizon && options.discount == 1) {
    throw InputError(
        "with a discount of 1 the reward has no limit; give a horizon, a discount below 1, or a label to "
        "stop at");
  }
  if (options.policy_per_step && !options.horizon) throw InputError("a policy per step needs a horizon");
}

Solution solve(Runtime& runtime, Model model, const Options& options) {
  Solution solution;
  runtime.ranks().together([&] {
    validate(options);
    check_rewards(model.summary, options);
    if (is_rehearsal(runtime)) {
      solution = rehearse(runtime, std::move(model), options);
      return;
    }
    const ChoiceNames choice_names = std::move(model.choice_names);
    const ModelInfo info{.initial = model.info.initial};
    const bool has_names = !model.info.action_names.empty();
    const IndexRange states = model.tiling.share();

    Journal journal(runtime,
                    keeps_checkpoints(runtime) ? fingerprint_of(runtime, model, options) : Fingerprint());
    solution = solve_objective(runtime, std::move(model), options, &journal);
    solution.resumed_from = journal.checkpoint().resumed_from();
    solution.states = states;
    solution.initial_value = initial_value(info, solution, runtime.ranks());
    if (has_names) solution.action_names = names_of(solution.policy, choice_names);
  });
  // Backward induction is exact but for rounding, so there is nothing for a tolerance to ask of it.
  solution.converged = options.horizon || solution.error_bound <= options.tolerance;
  if (solution.converged) {
    solution.shortfall.clear();
  } else if (solution.shortfall.empty()) {
    solution.shortfall = "double precision cannot resolve values of this size more finely";
  }
  return solution;
}

}  // namespace triga::mdp
