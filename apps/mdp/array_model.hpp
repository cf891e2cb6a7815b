#pragma once

#include <optional>
#include <vector>

#include "apps/formats/number_array.hpp"
#include "apps/mdp/model.hpp"
#include "apps/mdp/readers/sparse_rows.hpp"
#include "runtime/runtime.hpp"

namespace triga::mdp {

/// A model as pymdptoolbox lays it out. apps/formats/memory_array.hpp opens the caller's memory for it.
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
};

/// Collective. Each rank checks its share and copies it into tiles. Throws `InputError`.
Model load(Runtime& runtime, const ArrayModel& arrays);

}  // namespace triga::mdp
