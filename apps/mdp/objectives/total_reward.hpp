#pragma once

#include "apps/mdp/iteration/journal.hpp"
#include "apps/mdp/solve.hpp"

namespace triga::mdp {

/// Collective. The expected total reward of a sparse model, with no discount. A run ends at a labelled state,
/// but need not end at all. Fills in the values, policy, error bounds and effort. Throws `InputError` where
/// gains and losses without end leave the total undefined.
Solution solve_total_reward(Runtime& runtime, Model model, const Options& options,
                            Journal* journal = nullptr);

}  // namespace triga::mdp
