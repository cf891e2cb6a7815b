#pragma once

#include <memory>

#include "apps/mdp/model.hpp"
#include "runtime/gathered_vector.hpp"

namespace triga::mdp {

/// Plans to gather only the values that this rank's rows read, and renumbers their successors to match.
std::shared_ptr<const GatherPlan> plan_gathering(Runtime& runtime, Model& model);

/// Undoes what `plan_gathering` did to the model.
void restore_successors(Runtime& runtime, Model& model, const GatherPlan& plan);

}  // namespace triga::mdp
