#pragma once

#include "apps/mdp/iteration/journal.hpp"
#include "apps/mdp/solve.hpp"

namespace triga::mdp {

/// Collective. The probability of reaching a labelled state of a sparse model, or the total reward until
/// then. Fills in the values, policy, error bound and effort.
Solution solve_undiscounted(Runtime& runtime, Model model, const Options& options,
                            Journal* journal = nullptr);

}  // namespace triga::mdp
