#include "apps/mdp/objectives/total_reward.hpp"

// A run that does not stop ends up in an end component (de Alfaro, 1997). There it gains for ever, idles or
// loses for ever. Gains are rewards when maximising, and negative rewards when minimising.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "apps/mdp/graph/qualitative.hpp"
#include "apps/mdp/objectives/open_problem.hpp"
#include "runtime/error.hpp"
#include "runtime/support/numbers.hpp"

namespace triga::mdp {
namespace {

bool has_any(const StateSet& states) {
  return std::ranges::find(states, 1) != states.end();
}

/// Throws if one of `states` is not among `allowed`.
void require_within(const StateSet& states, const StateSet& allowed, std::string_view cause) {
  for (std::size_t state = 0; state < states.size(); ++state) {
    if (states[state] == 0 || allowed[state] != 0) continue;
    throw InputError(
        fmt::format("the total reward is undefined or out of reach: from state {}, {}; use a discount "
                    "below 1 or a horizon",
                    state, cause));
  }
}

}  // namespace

Solution solve_total_reward(Runtime& runtime, Model model, const Options& options, Journal* journal) {
  const double sign = options.minimize ? -1 : 1;
  const auto gains = [sign](double reward) { return sign * reward > 0; };
  const auto never_loses = [sign](double reward) { return sign * reward >= 0; };
  const auto is_free = [](double reward) { return reward == 0; };
  const bool may_lose =
      !never_loses(model.summary.least_reward) || !never_loses(model.summary.greatest_reward);
  const ChoiceGraph graph(model, runtime.ranks());
  const StateSet goal = labelled_states(model);
  const ChoiceSet allowed = graph.outside(goal, graph.allowed());

  // A total is bounded below where a policy is sure to stop, or to come where it need not lose.
  const ChoiceSet lossless =
      find_end_components(model, graph, choices_earning(model, allowed, never_loses), goal).inside;
  QualitativeStates known = analyse_seeking(
      graph, join(join(goal, graph.states_with(graph.stopping())), graph.states_with(lossless)));
  ChoiceSet usable = graph.outside(goal, known.safe);

  const ChoiceSet gaining = choices_earning(model, lossless, gains);
  StateSet unbounded = graph.states_with(gaining);
  for (std::int64_t state = graph.share().begin; state < graph.share().end; ++state) {
    if (unbounded[state] != 0) known.policy[state - graph.share().begin] = graph.first_of(state, gaining);
  }
  graph.attract_by_some(unbounded, lossless, &known.policy);
  graph.attract_by_some(unbounded, usable, &known.policy);
  StateSet tempted = unbounded;
  graph.attract_by_some(tempted, allowed);
  require_within(tempted, unbounded, "a policy may gain for ever, but then may also lose for ever");

  StateSet doubtful(goal.size());
  constexpr std::string_view mixed_loop = "a policy can go on for ever with both gains and losses";
  if (model.summary.has_rewards_of_both_signs()) {
    doubtful = graph.states_with(
        choices_earning(model, find_end_components(model, graph, allowed, unbounded).inside, gains));
    require_within(doubtful, known.surely, mixed_loop);
  }

  for (std::size_t choice = 0; choice < usable.size(); ++choice) {
    if (graph.stopping()[choice]) usable[choice] = true;
  }
  OpenProblem problem{.settled = join(join(complement(known.surely), goal), unbounded),
                      .winning = StateSet(goal.size()),
                      .usable = std::move(usable),
                      .earns_rewards = true,
                      .may_idle = true};
  problem.idle =
      find_end_components(model, graph, choices_earning(model, lossless, is_free), problem.settled);
  const Loops loops = has_any(doubtful) ? Loops::doubtful : may_lose ? Loops::losing : Loops::none;
  Solution solution =
      solve_open(runtime, std::move(model), options, graph, std::move(problem), known.policy, loops, journal);
  if (std::isinf(solution.error_bound) && !options.max_iterations)
    require_within(doubtful, StateSet(goal.size()), mixed_loop);

  for (std::int64_t state = graph.share().begin; state < graph.share().end; ++state) {
    double& value = solution.values[state - graph.share().begin];
    if (goal[state] != 0) value = 0;
    if (known.surely[state] == 0) value = -sign * infinity;
    if (unbounded[state] != 0) value = sign * infinity;
  }
  return solution;
}

}  // namespace triga::mdp
