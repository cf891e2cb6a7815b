#pragma once

#include <filesystem>
#include <optional>

#include "apps/mdp/readers/read_model.hpp"

namespace triga::mdp {

/// The files of one reward structure of a `.tra` model.
struct RewardFiles {
  std::optional<std::filesystem::path> states;
  std::optional<std::filesystem::path> transitions;
};

/// Finds the structures beside the model and picks the one that `options` ask for. A file that may be meant
/// but cannot be placed is an `InputError`; `info` gets a note of those that are left out.
RewardFiles choose_reward_files(const ReadOptions& options, ModelInfo& info);

}  // namespace triga::mdp
