#pragma once

#include <optional>
#include <variant>

#include "apps/mdp/readers/arrays/reward_table.hpp"

namespace triga::mdp {

/// QuantEcon's state-action pairs: each row of the transitions, and each reward, is that of the state and the
/// action that are listed for it. They come in any order, and states may differ in their actions.
struct PairArrays {
  /// With a column for each state.
  std::variant<SparseMatrix, formats::NumberArray> transitions;
  formats::NumberArray states;
  formats::NumberArray actions;
  /// None means zeros.
  std::optional<formats::NumberArray> rewards;
  /// False for reachability: the rewards then only tell which actions are forbidden.
  bool needs_rewards = true;
};

/// Both begin `sink` and pass it the states that it keeps. Their rows are held in memory if they are not in
/// order. Each choice's name is its action's number: see `ModelInfo::numbers_actions`.
void pass_pairs(PairArrays arrays, ModelSink& sink);
/// For one S by S matrix on top of the other, so that row `a * S + s` is action `a` of state `s`.
void pass_stacked_actions(const SparseMatrix& matrix, RewardTable rewards, ModelSink& sink);

}  // namespace triga::mdp
