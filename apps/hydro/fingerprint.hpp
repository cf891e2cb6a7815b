#pragma once

#include "apps/hydro/problem.hpp"
#include "runtime/fingerprint.hpp"

namespace triga::hydro {

/// Of all but the problem's name.
Fingerprint fingerprint_of(const Problem& problem);

}  // namespace triga::hydro
