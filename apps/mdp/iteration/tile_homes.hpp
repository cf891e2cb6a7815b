#pragma once

#include "apps/mdp/model.hpp"
#include "runtime/homes.hpp"

namespace triga::mdp {

/// Ties each tile's probabilities, and so its sweeps, to a home.
Homes give_homes(Runtime& runtime, const Model& model);

}  // namespace triga::mdp
