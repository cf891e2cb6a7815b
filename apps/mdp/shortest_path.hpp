#pragma once

#include "apps/mdp/journal.hpp"
#include "apps/mdp/solve.hpp"

namespace triga::mdp {

/// Collective. The optimal total reward of a model in which a run stops at an empty row. Some policy must
/// stop with probability 1, and any that may not must lose without bound; `may_loop` says whether there is
/// such a one. Fills in the values, policy, error bound and effort.
Solution solve_shortest_path(Runtime& runtime, Model model, const Options& options, bool may_loop,
                             Journal* journal = nullptr);

}  // namespace triga::mdp
