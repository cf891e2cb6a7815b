#include "apps/mdp/graph/qualitative.hpp"

namespace triga::mdp {
namespace {

std::vector<std::int32_t> first_allowed_choices(const ChoiceGraph& graph) {
  std::vector<std::int32_t> policy;
  for (std::int64_t state = graph.share().begin; state < graph.share().end; ++state) {
    policy.push_back(graph.first_of(state, graph.allowed()));
  }
  return policy;
}

}  // namespace

QualitativeStates analyse_seeking(const ChoiceGraph& graph, const StateSet& goal) {
  QualitativeStates result{.surely = goal, .safe = graph.allowed(), .policy = first_allowed_choices(graph)};
  for (std::size_t choice = 0; choice < result.safe.size(); ++choice) {
    if (graph.stopping()[choice] || graph.waiting()[choice]) result.safe[choice] = false;
  }
  graph.attract_by_some(result.surely, result.safe, &result.policy);
  result.never = complement(result.surely);

  // Drop the choices that risk a state from which the goal cannot be reached, until there are none.
  for (StateSet risky = result.never;; risky = complement(result.surely)) {
    const ChoiceSet before = result.safe;
    graph.attract_by_all(risky, result.safe, goal);
    if (!graph.ranks().any(result.safe != before)) return result;
    result.surely = goal;
    graph.attract_by_some(result.surely, result.safe, &result.policy);
  }
}

QualitativeStates analyse_avoiding(const ChoiceGraph& graph, const StateSet& goal) {
  QualitativeStates result{.safe = graph.allowed(), .policy = first_allowed_choices(graph)};
  StateSet at_risk = goal;
  ChoiceSet avoiding = graph.allowed();
  graph.attract_by_all(at_risk, avoiding, StateSet(goal.size()));
  result.never = complement(std::move(at_risk));

  // A state with a stopping choice is in `never` too, since that choice leads nowhere.
  for (std::int64_t state = graph.share().begin; state < graph.share().end; ++state) {
    if (result.never[state] != 0)
      result.policy[state - graph.share().begin] = graph.first_of(state, avoiding);
  }
  StateSet may_escape = result.never;
  graph.attract_by_some(may_escape, graph.outside(goal, graph.allowed()), &result.policy);
  result.surely = complement(std::move(may_escape));
  return result;
}

}  // namespace triga::mdp
