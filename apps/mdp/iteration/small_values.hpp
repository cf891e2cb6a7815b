#pragma once

#include "apps/mdp/iteration/interval_iteration.hpp"
#include "apps/mdp/iteration/refine.hpp"

namespace triga::mdp {

/// Collective. Narrows the intervals of values that are far smaller than the others by solving for them as a
/// model of their own, and then again for those that are small in that. Unlike interval iteration, it needs
/// no more sweeps as the discount nears 1. They count as the iterate's, but no checkpoint falls among them.
void solve_small_values(Iterate& iterate, Intervals& intervals, const Options& options,
                        const PartSolver& solver, Progress& progress);

}  // namespace triga::mdp
