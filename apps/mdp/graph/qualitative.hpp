#pragma once

#include <cstdint>
#include <vector>

#include "apps/mdp/graph/choice_graph.hpp"

namespace triga::mdp {

/// What the graph alone says about the best or the worst chance of reaching a goal.
struct QualitativeStates {
  /// The chance is 0.
  StateSet never;
  /// The chance is 1; the goal is among these.
  StateSet surely;
  /// The allowed choices that keep a state of `surely` there, except those that only wait.
  ChoiceSet safe;
  /// For this rank's states, an allowed choice. When seeking the goal it attains the 1 of `surely`. When
  /// avoiding it, it attains the 0 of `never`, and a chance below 1 everywhere outside `surely`.
  std::vector<std::int32_t> policy;
};

/// Collective. For a policy that makes the chance greatest.
QualitativeStates analyse_seeking(const ChoiceGraph& graph, const StateSet& goal);

/// Collective. For a policy that makes the chance least.
QualitativeStates analyse_avoiding(const ChoiceGraph& graph, const StateSet& goal);

}  // namespace triga::mdp
