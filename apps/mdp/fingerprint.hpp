#pragma once

#include "apps/mdp/solve.hpp"
#include "runtime/fingerprint.hpp"

namespace triga::mdp {

/// Collective. It does not depend on the tiles or the ranks.
Fingerprint fingerprint_of(Runtime& runtime, const Model& model, const Options& options);

}  // namespace triga::mdp
