#include "apps/mdp/objectives/undiscounted.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "apps/mdp/graph/qualitative.hpp"
#include "apps/mdp/objectives/open_problem.hpp"
#include "runtime/error.hpp"
#include "runtime/support/numbers.hpp"

namespace triga::mdp {
namespace {

Solution solve_reach(Runtime& runtime, Model model, const Options& options, Journal* journal) {
  const ChoiceGraph graph(model, runtime.ranks());
  const StateSet goal = labelled_states(model);
  const QualitativeStates known =
      options.minimize ? analyse_avoiding(graph, goal) : analyse_seeking(graph, goal);
  OpenProblem problem{
      .settled = join(known.never, known.surely), .winning = known.surely, .usable = graph.allowed()};
  // When avoiding, a state that can stay for ever is settled already.
  if (!options.minimize) problem.idle = find_end_components(model, graph, graph.allowed(), problem.settled);

  Solution solution = solve_open(runtime, std::move(model), options, graph, std::move(problem), known.policy,
                                 Loops::none, journal);
  for (std::int64_t state = graph.share().begin; state < graph.share().end; ++state) {
    double& chance = solution.values[state - graph.share().begin];
    chance = std::clamp(chance, known.surely[state] != 0 ? 1.0 : 0.0, known.never[state] != 0 ? 0.0 : 1.0);
  }
  solution.error_bound = std::min(solution.error_bound, 1.0);
  return solution;
}

/// What a policy that may miss the goal is worth: +inf, as for a cost or a time, unless it is penalties that
/// add up on the way.
double value_of_missing(const Model& model, const ChoiceGraph& graph, const StateSet& goal) {
  bool gains = false;
  bool loses = false;
  visit_choices(model, [&](std::int32_t state, std::int32_t /*index*/, const Choice& choice) {
    if (goal[state] == 0 && choice.reward != 0 && std::isfinite(choice.reward))
      (choice.reward > 0 ? gains : loses) = true;
  });
  if (!graph.ranks().any(loses)) return infinity;
  if (!graph.ranks().any(gains)) return -infinity;
  const EndComponents loops = find_end_components(model, graph, graph.allowed(), goal);
  std::int64_t gaining = ModelSummary::none;
  std::int64_t losing = ModelSummary::none;
  std::size_t number = 0;
  visit_choices(model, [&](std::int64_t state, std::int32_t /*index*/, const Choice& choice) {
    if (!loops.inside[number++] || choice.reward == 0) return;
    std::int64_t& first = choice.reward > 0 ? gaining : losing;
    first = std::min(first, state);
  });
  gaining = std::ranges::min(graph.ranks().from_each(gaining));
  losing = std::ranges::min(graph.ranks().from_each(losing));
  if (gaining != ModelSummary::none && losing != ModelSummary::none) {
    throw InputError(
        fmt::format("the total reward is undefined: without reaching the label, a policy can gain for "
                    "ever in state {} and lose for ever in state {}; use a discount or a horizon",
                    gaining, losing));
  }
  return losing != ModelSummary::none ? -infinity : infinity;
}

Solution solve_until(Runtime& runtime, Model model, const Options& options, Journal* journal) {
  const ChoiceGraph graph(model, runtime.ranks());
  const StateSet goal = labelled_states(model);
  const double missing = value_of_missing(model, graph, goal);
  const bool seeks_goal = (missing > 0) == options.minimize;
  const QualitativeStates known = seeks_goal ? analyse_seeking(graph, goal) : analyse_avoiding(graph, goal);
  OpenProblem problem{.settled = join(complement(known.surely), goal),
                      .winning = StateSet(goal.size()),
                      .usable = known.safe,
                      .earns_rewards = true};
  if (seeks_goal)
    problem.idle = find_end_components(
        model, graph, choices_earning(model, known.safe, [](double reward) { return reward == 0; }),
        problem.settled);

  Solution solution = solve_open(runtime, std::move(model), options, graph, std::move(problem), known.policy,
                                 seeks_goal ? Loops::losing : Loops::none, journal);
  for (std::int64_t state = graph.share().begin; state < graph.share().end; ++state) {
    double& value = solution.values[state - graph.share().begin];
    if (goal[state] != 0) value = 0;
    if (known.surely[state] == 0) value = missing;
  }
  return solution;
}

}  // namespace

Solution solve_undiscounted(Runtime& runtime, Model model, const Options& options, Journal* journal) {
  return options.objective == Objective::reach ? solve_reach(runtime, std::move(model), options, journal)
                                               : solve_until(runtime, std::move(model), options, journal);
}

}  // namespace triga::mdp
