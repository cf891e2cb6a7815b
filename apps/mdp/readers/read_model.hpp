#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "apps/mdp/model_sink.hpp"

namespace triga::mdp {

/// Whether transitions are stored as [action, state, successor] or as [state, action, successor].
enum class Layout : std::uint8_t { action_first, state_first };

struct ReadOptions {
  std::filesystem::path path;
  /// A reward structure's name or number, an array in an `.npz`, or a reward file; or a state and a
  /// transition reward file, with a comma between.
  std::optional<std::string> reward;
  /// False for reachability: every reward is then 0, and reward files are not looked at.
  bool needs_rewards = true;
  /// The label, or formula of labels, whose states go into `ModelInfo::labelled`.
  std::optional<std::string> label;
  /// The array of an `.npz` that holds the transitions, when it is neither `P` nor `Q`.
  std::optional<std::string> transitions;
  /// Whether the results will show names, which must then be UTF-8. State names take memory in proportion to
  /// the model, so they are not read otherwise.
  bool needs_names = false;
  /// Of an `.npz`'s transitions, whatever their name.
  std::optional<Layout> layout;
  /// In place of the `.lab` beside the model.
  std::optional<std::filesystem::path> label_file;
};

/// Reads a model in any supported format, with the label and reward files beside it, into `sink`.
/// Throws `InputError` with the file, the place and the cause.
ModelInfo read_model(const ReadOptions& options, ModelSink& sink);

}  // namespace triga::mdp
