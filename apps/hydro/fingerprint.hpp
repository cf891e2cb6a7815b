#pragma once

#include "apps/hydro/problem.hpp"
#include "runtime/fingerprint.hpp"

namespace triga::hydro {

/// Of all but the problem's name.
Fingerprint fingerprint_of(const Problem& problem);

/// How the rest of a run changes, if the first release stored its checkpoint for the same command.
std::optional<std::string> change_since(const Fingerprint& stored, Fingerprint current);

}  // namespace triga::hydro
