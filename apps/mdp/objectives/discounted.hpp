#pragma once

#include "apps/mdp/iteration/journal.hpp"
#include "apps/mdp/solve.hpp"

namespace triga::mdp {

/// Collective. Fills in the values, policy, error bound and effort.
Solution solve_discounted(Runtime& runtime, Model model, const Options& options, Journal* journal = nullptr);

}  // namespace triga::mdp
