#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "apps/mdp/readers/explicit/explicit_header.hpp"
#include "runtime/support/index_range.hpp"

namespace triga::mdp {

/// From a `.srew` or `.state.rew`, one reward for each of the `kept` states.
std::vector<double> read_state_rewards(const std::filesystem::path& path, const ExplicitHeader& model,
                                       IndexRange kept);

/// From PRISM's `.sta`, each state's values, such as `(3,true)`.
std::vector<std::string> read_state_names(const std::filesystem::path& path, std::int64_t states);

}  // namespace triga::mdp
