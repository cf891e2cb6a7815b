#pragma once

#include "apps/mdp/examples.hpp"
#include "apps/mdp/model.hpp"
#include "apps/mdp/readers/read_model.hpp"
#include "runtime/runtime.hpp"

namespace triga::mdp {

/// Collective. Each rank reads its share of the file. Throws `InputError` on all if any finds a fault.
Model load(Runtime& runtime, const ReadOptions& options);

/// Collective. Each rank generates its share.
Model load(Runtime& runtime, const Example& example);

}  // namespace triga::mdp
