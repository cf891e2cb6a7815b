#include "apps/mdp/array_model.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apps/formats/numpy/npy_header.hpp"
#include "apps/mdp/model_builder.hpp"
#include "apps/mdp/readers/arrays/matrix_models.hpp"
#include "apps/mdp/readers/arrays/pair_model.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

/// `axes` are those of dense transitions.
RewardTable reward_table_of(const ArrayModel& arrays, std::int64_t states, std::int64_t actions,
                            const std::vector<Axis>& axes = {}) {
  if (!arrays.rewards) return {};
  const formats::NumberArray& rewards = *arrays.rewards;
  auto table = RewardTable::from_array(rewards, states, actions, false);
  if (!table && arrays.dense && rewards.shape() == arrays.dense->shape())
    table = RewardTable::from_transitions({rewards, axes}, {*arrays.dense, axes});
  if (!table) {
    rewards.fail(
        fmt::format("has the shape {0}, but with {1} states and {2} actions it must be ({1}, {2}), ({1},) or "
                    "that of the transitions",
                    formats::format_shape(rewards.shape()), states, actions));
  }
  if (arrays.has_weighted_rewards) table->mark_as_weighted();
  if (!arrays.needs_rewards) table->keep_only_forbidden();
  return std::move(*table);
}

void pass_dense(const ArrayModel& arrays, ModelSink& sink) {
  const std::vector<Axis> axes = axes_of(*arrays.dense, arrays.rewards, arrays.layout);
  const ModelArray transitions(*arrays.dense, axes);
  pass_dense_model(
      transitions,
      reward_table_of(arrays, transitions.extent(state_axis), transitions.extent(action_axis), axes),
      EmptyRows::refused, sink);
}

void pass_sparse(const ArrayModel& arrays, ModelSink& sink) {
  const std::int64_t states = arrays.sparse.front().rows;
  for (const SparseMatrix& matrix : arrays.sparse) {
    if (matrix.rows != states || matrix.columns != states || states < 1) {
      matrix.values.fail(fmt::format("has the shape ({0}, {1}), not ({2}, {2})", matrix.rows, matrix.columns,
                                     std::max<std::int64_t>(states, 1)));
    }
  }
  pass_sparse_actions(arrays.sparse, reward_table_of(arrays, states, std::ssize(arrays.sparse)),
                      EmptyRows::refused, sink);
}

void pass_arrays(const ArrayModel& arrays, ModelSink& sink) {
  if (!arrays.dense && arrays.sparse.empty()) throw InputError("there are no transitions");
  if (!arrays.s_indices && !arrays.a_indices)
    return arrays.dense ? pass_dense(arrays, sink) : pass_sparse(arrays, sink);
  if (!arrays.s_indices || !arrays.a_indices)
    throw InputError("give both s_indices and a_indices, or neither");
  using Transitions = decltype(PairArrays::transitions);
  pass_pairs({arrays.dense ? Transitions(*arrays.dense) : Transitions(arrays.sparse.front()),
              *arrays.s_indices, *arrays.a_indices, arrays.rewards, arrays.needs_rewards},
             sink);
}

}  // namespace

Model load(Runtime& runtime, const ArrayModel& arrays) {
  ModelBuilder builder(runtime);
  runtime.ranks().together([&] { pass_arrays(arrays, builder); });
  Model model =
      builder.finish({.labelled = arrays.labelled, .numbers_actions = arrays.s_indices.has_value()});
  for (const std::int32_t state : arrays.labelled) {
    if (state < 0 || state >= model.states())
      throw InputError(fmt::format("there is no state {} to reach", state));
  }
  return model;
}

}  // namespace triga::mdp
