#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/mdp/readers/read_model.hpp"

namespace triga::mdp {

/// One of the reward structures that a model offers. It may have a name, a number, both or neither.
struct RewardName {
  std::string name;
  std::optional<std::int64_t> number;
};

/// The structure that `options.reward` names, by name before number; without it, the only one.
std::optional<std::size_t> match_reward(const ReadOptions& options, std::span<const RewardName> offered);

/// Throws the `InputError` for a failed `match_reward`, listing what is `offered`.
[[noreturn]] void refuse_reward(const ReadOptions& options, std::span<const RewardName> offered);

/// The file that `options.reward` names, from the working folder or else from the model's.
std::optional<std::filesystem::path> find_reward_file(const ReadOptions& options);

/// That file, or else those that it lists with commas between; none unless all are there.
std::vector<std::filesystem::path> find_reward_files(const ReadOptions& options);

}  // namespace triga::mdp
