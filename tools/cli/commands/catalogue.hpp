#pragma once

// The commands of the `triga` program. The library that users' programs link has none of this.

#include <string>
#include <vector>

#include "tools/cli/invocation.hpp"

namespace triga::cli {

Catalogue triga_catalogue();

/// Throws `InputError` unless `words` are a solver's command that is fit to run.
void require_solver(const std::vector<std::string>& words);

}  // namespace triga::cli
