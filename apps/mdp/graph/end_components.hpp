#pragma once

#include <cstdint>
#include <vector>

#include "apps/mdp/graph/choice_graph.hpp"

namespace triga::mdp {

/// Sets of states among which a policy can move at will, and stay for ever.
struct EndComponents {
  static constexpr std::int32_t none = -1;

  /// For every state of the model, the least state of its component. Empty if there is no component at all.
  /// A single state that can only wait does not count.
  std::vector<std::int32_t> component;
  /// The choices that stay within their state's component, or in the state itself.
  ChoiceSet inside;
};

/// Collective. The maximal end components that `candidates` form outside `excluded` (de Alfaro, 1997).
EndComponents find_end_components(const Model& model, const ChoiceGraph& graph, ChoiceSet candidates,
                                  StateSet excluded);

}  // namespace triga::mdp
