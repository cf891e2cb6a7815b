#pragma once

#include <optional>
#include <vector>

#include "apps/formats/numpy/number_array.hpp"
#include "apps/mdp/model.hpp"
#include "apps/mdp/readers/arrays/dense_layout.hpp"
#include "apps/mdp/readers/arrays/sparse_rows.hpp"
#include "runtime/runtime.hpp"

namespace triga::mdp {

/// A model as pymdptoolbox or QuantEcon lays it out. apps/formats/numpy/memory_array.hpp opens the caller's
/// memory for it.
struct ArrayModel {
  /// P[action, state, successor], or else a matrix for each action.
  std::optional<formats::NumberArray> dense;
  std::vector<SparseMatrix> sparse;
  /// R[state, action], R[state] or, beside `dense`, R[action, state, successor]. None means zeros.
  std::optional<formats::NumberArray> rewards;
  /// False for reachability: the rewards then only tell which actions are forbidden.
  bool needs_rewards = true;
  /// The states to reach, ascending.
  std::vector<std::int32_t> labelled;
  /// Of `dense`, and of `rewards` in the same shape.
  LayoutClues layout{.name = "P"};
  /// With these two, `dense` or the one matrix of `sparse` has a row for each pair of a state and an action,
  /// and `rewards` a number.
  std::optional<formats::NumberArray> s_indices;
  std::optional<formats::NumberArray> a_indices;
  /// See `ModelShape::has_weighted_rewards`.
  bool has_weighted_rewards = false;
};

/// Collective. Each rank checks its share and copies it into tiles. Throws `InputError`.
Model load(Runtime& runtime, const ArrayModel& arrays);

}  // namespace triga::mdp
