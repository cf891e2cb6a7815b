#pragma once

#include "apps/mdp/solve.hpp"

namespace triga::mdp {

/// Collective. Submits sweeps over all choices to a dry run: as many as the horizon, or else
/// as value iteration may need. Only the solution's counts are set.
Solution rehearse(Runtime& runtime, Model model, const Options& options);

}  // namespace triga::mdp
