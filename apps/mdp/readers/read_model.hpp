#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "apps/mdp/model_sink.hpp"

namespace triga::mdp {

struct ReadOptions {
  std::filesystem::path path;
  /// A reward structure's name or number, an array in an `.npz`, or a reward file.
  std::optional<std::string> reward;
  /// False for reachability: every reward is then 0, and reward files are not looked at.
  bool needs_rewards = true;
  /// The label whose states go into `ModelInfo::labelled`.
  std::optional<std::string> label;
  /// The array of an `.npz` that holds the transitions, when it is not `P`.
  std::optional<std::string> transitions;
  /// State names take memory in proportion to the model, so they are read only on request.
  bool needs_state_names = false;
};

/// Reads a model in any supported format, with the label and reward files beside it, into `sink`.
/// Throws `InputError` with the file, the place and the cause.
ModelInfo read_model(const ReadOptions& options, ModelSink& sink);

}  // namespace triga::mdp
