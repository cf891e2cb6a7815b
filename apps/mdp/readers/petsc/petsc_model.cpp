#include <fmt/core.h>

#include "apps/formats/numpy/npy_header.hpp"
#include "apps/mdp/readers/arrays/matrix_models.hpp"
#include "apps/mdp/readers/labels.hpp"
#include "apps/mdp/readers/model_readers.hpp"
#include "apps/mdp/readers/petsc/petsc_file.hpp"
#include "apps/mdp/readers/reward_choice.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

using formats::NumberArray;

std::vector<std::int64_t> shape_of(const PetscObject& object) {
  if (const auto* sparse = std::get_if<SparseMatrix>(&object)) return {sparse->rows, sparse->columns};
  return std::get<NumberArray>(object).shape();
}

RewardTable open_rewards(const ReadOptions& options, std::int64_t states, std::int64_t actions) {
  if (!options.needs_rewards && !options.reward) return {};
  if (!options.reward) {
    throw InputError(options.path.string() +
                     ": a PETSc model keeps its rewards in a second file; add --reward g.bin");
  }
  const std::filesystem::path path = find_reward_file(options).value_or(*options.reward);
  const PetscObject rewards = open_petsc(path);
  if (const auto* dense = std::get_if<NumberArray>(&rewards)) {
    if (auto table = RewardTable::from_array(*dense, states, actions, true)) return std::move(*table);
  } else if (shape_of(rewards) == std::vector{states, actions}) {
    return RewardTable::from_sparse(std::get<SparseMatrix>(rewards));
  }
  throw InputError(fmt::format("{}: has the shape {}, but {} has {} states and {} actions", path.string(),
                               formats::format_shape(shape_of(rewards)), options.path.string(), states,
                               actions));
}

}  // namespace

ModelInfo read_petsc_model(const ReadOptions& options, ModelSink& sink) {
  const PetscObject transitions = open_petsc(options.path);
  const std::vector<std::int64_t> shape = shape_of(transitions);
  if (shape.size() != 2 || shape[1] > max_states || shape[0] % shape[1] != 0) {
    throw InputError(
        fmt::format("{}: has the shape {}, but transitions have S * A rows and S columns; "
                    "name the transition matrix first, and the costs with --reward",
                    options.path.string(), formats::format_shape(shape)));
  }
  const std::int64_t states = shape[1];
  const std::int64_t actions = shape[0] / states;
  RewardTable rewards = open_rewards(options, states, actions);
  if (!options.needs_rewards) rewards.keep_only_forbidden();

  ModelInfo info;
  Labels labels(options);
  labels.read_companion(states, info);
  labels.apply(info, states, describe_label_file(options));

  if (const auto* sparse = std::get_if<SparseMatrix>(&transitions)) {
    pass_sparse_model(*sparse, std::move(rewards), EmptyRows::allowed, sink);
  } else {
    ModelArray dense(std::get<NumberArray>(transitions).reshaped({states, actions, states}),
                     {state_axis, action_axis, successor_axis});
    pass_dense_model(std::move(dense), std::move(rewards), EmptyRows::allowed, sink);
  }
  return info;
}

}  // namespace triga::mdp
