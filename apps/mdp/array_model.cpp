#include "apps/mdp/array_model.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apps/formats/npy_header.hpp"
#include "apps/mdp/model_builder.hpp"
#include "apps/mdp/readers/matrix_models.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

ModelArray by_transition(const formats::NumberArray& array) {
  return {array, {action_axis, state_axis, successor_axis}};
}

RewardTable reward_table_of(const ArrayModel& arrays, std::int64_t states, std::int64_t actions) {
  if (!arrays.rewards) return {};
  const formats::NumberArray& rewards = *arrays.rewards;
  if (auto table = RewardTable::from_array(rewards, states, actions, false)) return std::move(*table);
  if (arrays.dense && rewards.shape() == arrays.dense->shape())
    return RewardTable::from_transitions(by_transition(rewards), by_transition(*arrays.dense));
  rewards.fail(
      fmt::format("has the shape {0}, but with {1} states and {2} actions it must be ({1}, {2}), ({1},) or "
                  "({2}, {1}, {1})",
                  formats::format_shape(rewards.shape()), states, actions));
}

/// The actions, the states and the successors.
std::vector<std::int64_t> shape_of(const ArrayModel& arrays) {
  if (arrays.dense) return arrays.dense->shape();
  const std::int64_t states = arrays.sparse.empty() ? 0 : arrays.sparse.front().rows;
  for (const SparseMatrix& matrix : arrays.sparse) {
    if (matrix.rows != states || matrix.columns != states) {
      matrix.values.fail(
          fmt::format("has the shape ({0}, {1}), not ({2}, {2})", matrix.rows, matrix.columns, states));
    }
  }
  return {std::ssize(arrays.sparse), states, states};
}

void pass_arrays(const ArrayModel& arrays, ModelSink& sink) {
  const std::vector<std::int64_t> shape = shape_of(arrays);
  if (shape.size() != 3 || shape[1] != shape[2] || std::ranges::min(shape) < 1 || shape[1] > max_states) {
    throw InputError(
        fmt::format("P: has the shape {}, not (actions, states, states) with one or more of each",
                    formats::format_shape(shape)));
  }
  for (const std::int32_t state : arrays.labelled) {
    if (state < 0 || state >= shape[1]) throw InputError(fmt::format("there is no state {} to reach", state));
  }
  RewardTable rewards = reward_table_of(arrays, shape[1], shape[0]);
  if (!arrays.needs_rewards) rewards.keep_only_forbidden();
  arrays.dense ? pass_dense_model(by_transition(*arrays.dense), std::move(rewards), EmptyRows::refused, sink)
               : pass_sparse_actions(arrays.sparse, std::move(rewards), EmptyRows::refused, sink);
}

}  // namespace

Model load(Runtime& runtime, const ArrayModel& arrays) {
  ModelBuilder builder(runtime);
  runtime.ranks().together([&] { pass_arrays(arrays, builder); });
  return builder.finish({.labelled = arrays.labelled});
}

}  // namespace triga::mdp
