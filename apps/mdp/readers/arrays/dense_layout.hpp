#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "apps/mdp/readers/arrays/model_array.hpp"
#include "apps/mdp/readers/read_model.hpp"

namespace triga::mdp {

/// What is known of a layout before the array is looked at.
struct LayoutClues {
  /// What the user has asked for.
  std::optional<Layout> given;
  /// `P` is action-first, as in pymdptoolbox, and `Q` state-first, as in QuantEcon.
  std::string_view name;
  /// How the user can ask for each layout.
  std::string_view action_first_flag = "--layout action-first";
  std::string_view state_first_flag = "--layout state-first";
};

/// The meaning of each dimension of dense `transitions`. Where their shape fits both layouts, the clues
/// decide, and then the rows that `rewards` do not forbid, which must sum to 1. Throws `InputError` if two
/// models still fit.
std::vector<Axis> axes_of(const formats::NumberArray& transitions,
                          const std::optional<formats::NumberArray>& rewards, const LayoutClues& clues);

}  // namespace triga::mdp
