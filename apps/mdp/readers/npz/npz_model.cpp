#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "apps/formats/numpy/npy_header.hpp"
#include "apps/formats/numpy/npz_reader.hpp"
#include "apps/formats/text/text.hpp"
#include "apps/mdp/readers/arrays/dense_layout.hpp"
#include "apps/mdp/readers/arrays/matrix_models.hpp"
#include "apps/mdp/readers/arrays/pair_model.hpp"
#include "apps/mdp/readers/model_readers.hpp"
#include "apps/mdp/readers/npz/npz_labels.hpp"
#include "apps/mdp/readers/reward_choice.hpp"

namespace triga::mdp {
namespace {

using formats::format_shape;
using formats::NpzReader;
using formats::NumberArray;

/// Even when their values are not needed, the rewards tell which actions are forbidden.
std::optional<NumberArray> open_rewards(const NpzReader& archive, const ReadOptions& options) {
  const std::string name = options.reward.value_or("R");
  if (archive.contains(name)) return archive.array(name);
  if (const auto file = find_reward_file(options)) return formats::open_npy(formats::open_npy_file(*file));
  if (!options.needs_rewards && !options.reward) return std::nullopt;
  archive.fail(fmt::format("has no rewards {}; name one of the arrays {}, or an .npy file, with --reward",
                           formats::quote(name), formats::quote_list(archive.names())));
}

bool lists_pairs(const NpzReader& archive) {
  return archive.contains("s_indices") || archive.contains("a_indices");
}

ModelInfo read_pairs(const NpzReader& archive, std::variant<SparseMatrix, NumberArray> transitions,
                     std::int64_t states, const ReadOptions& options, ModelSink& sink) {
  if (options.layout) archive.fail("s_indices and a_indices say what each row is; leave out --layout");
  pass_pairs({std::move(transitions), archive.array("s_indices"), archive.array("a_indices"),
              open_rewards(archive, options), options.needs_rewards},
             sink);
  ModelInfo info{.numbers_actions = true};
  read_npz_labels(archive, options, states, info);
  return info;
}

ModelInfo read_dense(const NpzReader& archive, const std::string& name, const ReadOptions& options,
                     ModelSink& sink) {
  ModelInfo info;
  const NumberArray stored = archive.array(name);
  if (lists_pairs(archive) && !stored.shape().empty())
    return read_pairs(archive, stored, stored.shape().back(), options, sink);
  const auto array = open_rewards(archive, options);
  const std::vector<Axis> axes = axes_of(stored, array, {options.layout, name});
  ModelArray transitions(stored, axes);
  const std::int64_t states = transitions.extent(state_axis);
  const std::int64_t actions = transitions.extent(action_axis);

  RewardTable rewards;
  if (array) {
    if (auto table = RewardTable::from_array(*array, states, actions, false)) {
      rewards = std::move(*table);
    } else if (array->shape() == stored.shape()) {
      // Opened anew, so that both passes over the probabilities read forwards.
      rewards = RewardTable::from_transitions({*array, axes}, {archive.array(name), axes});
    } else {
      array->fail(fmt::format(
          "has the shape {0}, but with {1} states and {2} actions it must be ({1}, {2}), ({1},) or {3}",
          format_shape(array->shape()), states, actions, format_shape(stored.shape())));
    }
  }
  if (!options.needs_rewards) rewards.keep_only_forbidden();
  read_npz_labels(archive, options, states, info);
  pass_dense_model(std::move(transitions), std::move(rewards), EmptyRows::refused, sink);
  return info;
}

NumberArray open_vector(const NpzReader& archive, const std::string& name) {
  NumberArray array = archive.array(name);
  if (array.shape().size() != 1)
    array.fail(fmt::format("has the shape {}, not one dimension", format_shape(array.shape())));
  return array;
}

/// From SciPy's `shape`, or else from the pairs or the rewards.
std::int64_t count_sparse_states(const NpzReader& archive, const std::string& shape_name, std::int64_t rows,
                                 const std::optional<NumberArray>& rewards) {
  if (archive.contains(shape_name)) {
    NumberArray stored = archive.array(shape_name);
    std::array<std::int64_t, 2> shape{};
    if (stored.size() == 2) stored.read(0, shape);
    if (stored.size() != 2 || shape[0] != rows)
      stored.fail(fmt::format("must be ({}, states), to agree with indptr", rows));
    return shape[1];
  }
  if (lists_pairs(archive)) {
    NumberArray listed = archive.array("s_indices");
    std::vector<std::int32_t> states(listed.size());
    listed.read(0, states);
    return states.empty() ? 0 : std::int64_t{std::ranges::max(states)} + 1;
  }
  // One reward per row could be one action per state, or several laid flat.
  if (!rewards || rewards->shape().empty() || rewards->shape() == std::vector{rows}) {
    archive.fail(
        "does not tell its number of states; add R with the shape (states, actions), or the matrix's shape");
  }
  return rewards->shape().front();
}

ModelInfo read_sparse(const NpzReader& archive, const std::string& prefix, const ReadOptions& options,
                      ModelSink& sink) {
  SparseMatrix matrix{.row_index = open_vector(archive, prefix + "indptr"),
                      .indices = open_vector(archive, prefix + "indices"),
                      .values = open_vector(archive, prefix + "data")};
  if (matrix.indices.size() != matrix.values.size()) {
    matrix.indices.fail(
        fmt::format("has {} entries, but data has {}", matrix.indices.size(), matrix.values.size()));
  }
  const auto array = open_rewards(archive, options);
  matrix.rows = matrix.row_index.size() - 1;
  const std::int64_t states = matrix.columns =
      count_sparse_states(archive, prefix + "shape", matrix.rows, array);
  if (lists_pairs(archive)) return read_pairs(archive, matrix, states, options, sink);
  if (states < 1 || states > max_states || matrix.rows < states || matrix.rows % states != 0) {
    matrix.row_index.fail(fmt::format("has {} elements, but {} states with A actions need {} * A + 1",
                                      matrix.row_index.size(), states, states));
  }
  const std::int64_t actions = matrix.rows / states;

  std::optional rewards = array ? RewardTable::from_array(*array, states, actions, true) : RewardTable();
  if (!rewards) {
    array->fail(fmt::format("has the shape {}, but the matrix has {} states and {} actions",
                            format_shape(array->shape()), states, actions));
  }
  const bool is_stacked = options.layout == Layout::action_first;
  if (is_stacked && array && array->shape() == std::vector{matrix.rows})
    rewards = RewardTable::from_stacked_actions(*array, states, actions);
  if (!options.needs_rewards) rewards->keep_only_forbidden();
  ModelInfo info;
  read_npz_labels(archive, options, states, info);
  is_stacked ? pass_stacked_actions(matrix, std::move(*rewards), sink)
             : pass_sparse_model(matrix, std::move(*rewards), EmptyRows::refused, sink);
  return info;
}

}  // namespace

ModelInfo read_npz_model(const ReadOptions& options, ModelSink& sink) {
  const NpzReader archive(options.path);
  const bool has_p = archive.contains("P") || archive.contains("P_indptr") || archive.contains("indptr");
  const bool has_q = archive.contains("Q") || archive.contains("Q_indptr");
  const std::string name = options.transitions.value_or(has_q && !has_p ? "Q" : "P");
  if (archive.contains(name)) return read_dense(archive, name, options, sink);

  const std::string prefix = options.transitions || archive.contains(name + "_indptr") ? name + "_" : "";
  if (archive.contains(prefix + "format")) {
    if (const std::string format = archive.word(prefix + "format"); format != "csr") {
      archive.fail(fmt::format("holds a sparse matrix in the format {}; convert it with tocsr()",
                               formats::quote(format)));
    }
  }
  if (archive.contains(prefix + "indptr")) return read_sparse(archive, prefix, options, sink);
  archive.fail(fmt::format(
      "has no transitions: neither an array {0}, nor {1}indptr, {1}indices and {1}data; it holds {2}",
      options.transitions ? formats::quote(name) : "'P' or 'Q'", prefix,
      archive.names().empty() ? "no arrays" : formats::quote_list(archive.names())));
}

}  // namespace triga::mdp
