#pragma once

#include "apps/mdp/model.hpp"
#include "runtime/runtime.hpp"

namespace triga::mdp {

/// Collective. Divides by their sums the rows that miss 1 by more than rounding, and corrects the rewards
/// that they have weighted. Copies of the model keep their tiles.
void normalise(Runtime& runtime, Model& model);

}  // namespace triga::mdp
