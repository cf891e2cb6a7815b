#pragma once

#include "apps/mdp/graph/choice_graph.hpp"
#include "runtime/runtime.hpp"

namespace triga::mdp {

/// Collective. The same model with its zeros left out, which the graph algorithms need.
Model make_sparse(Runtime& runtime, Model model);

/// Collective. A sparse model with the rows of `states` alone. Every other state has one choice, with a
/// reward of -inf.
Model keep_rows_of(Runtime& runtime, Model model, const StateSet& states);

/// Collective. A sparse model whose total reward is the probability of reaching `goal`: there a run earns 1
/// and stops. Rows are scaled to sum to 1, and choices keep their indices.
Model stop_at_goal(Runtime& runtime, Model model, const StateSet& goal, bool minimize);

}  // namespace triga::mdp
