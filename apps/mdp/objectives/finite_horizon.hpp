#pragma once

#include "apps/mdp/iteration/journal.hpp"
#include "apps/mdp/solve.hpp"

namespace triga::mdp {

/// Collective. Backward induction from zero. Fills in the values, policies, error bound and effort.
Solution solve_finite_horizon(Runtime& runtime, Model model, const Options& options,
                              Journal* journal = nullptr);

/// The same for the probability of reaching a labelled state of a sparse model within the horizon.
Solution solve_bounded_reach(Runtime& runtime, Model model, const Options& options,
                             Journal* journal = nullptr);

}  // namespace triga::mdp
