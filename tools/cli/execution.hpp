#pragma once

#include <optional>

#include "tools/cli/invocation.hpp"

namespace triga::cli {

/// Collective. Runs the command that the arguments of `main` name, prints its report or its error, and
/// returns the exit status. With a communicator the process is someone else's, and keeps its own handling of
/// signals.
int execute(const Catalogue& catalogue, int count, const char* const* words,
            std::optional<Communicator> communicator = std::nullopt);

}  // namespace triga::cli
