#pragma once

#include "apps/mdp/graph/quotient.hpp"
#include "apps/mdp/objectives/shortest_path.hpp"

namespace triga::mdp {

/// Collective. Solves what graph analysis has left open. Settled states get their choices from
/// `settled_policy`, and their values are left to the caller.
Solution solve_open(Runtime& runtime, Model model, const Options& options, const ChoiceGraph& graph,
                    OpenProblem problem, const std::vector<std::int32_t>& settled_policy, Loops loops,
                    Journal* journal);

}  // namespace triga::mdp
