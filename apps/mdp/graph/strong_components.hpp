#pragma once

#include <cstdint>
#include <vector>

#include "apps/mdp/graph/choice_graph.hpp"

namespace triga::mdp {

/// Collective. For every state of the model, the least state of its strongly connected component in the graph
/// of the `usable` choices. Each rank first contracts the components within its share, and only the edges
/// left between those that touch other ranks are exchanged.
std::vector<std::int32_t> strong_components(const Model& model, const ChoiceSet& usable, Ranks& ranks);

}  // namespace triga::mdp
