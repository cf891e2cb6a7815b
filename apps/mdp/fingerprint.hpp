#pragma once

#include "apps/mdp/solve.hpp"
#include "runtime/fingerprint.hpp"

namespace triga::mdp {

/// Collective. It does not depend on the tiles or the ranks.
Fingerprint fingerprint_of(Runtime& runtime, const Model& model, const Options& options, bool normalises);

/// What the first release, which neither normalised rows nor knew a relative tolerance, made of the same
/// command.
Fingerprint earlier_fingerprint(Fingerprint print);

}  // namespace triga::mdp
