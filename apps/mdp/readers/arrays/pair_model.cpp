#include "apps/mdp/readers/arrays/pair_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "apps/formats/numpy/npy_header.hpp"
#include "apps/mdp/readers/arrays/checked_choice.hpp"

namespace triga::mdp {
namespace {

using formats::NumberArray;

constexpr std::int64_t numbers_per_read = 1 << 18;

struct Pair {
  std::int32_t state = 0;
  std::int32_t action = 0;
  std::int64_t row = 0;
  double reward = 0;
};

/// The rows of a dense matrix in order, as `SparseRows` gives those of a sparse one.
class DenseRows {
 public:
  DenseRows(const NumberArray& matrix, std::int64_t first_row)
      : matrix_(matrix, {state_axis, successor_axis}),
        row_(first_row),
        columns_(matrix.shape().back()),
        values_(columns_.size()) {}

  SparseRow next() {
    const std::int64_t width = std::ssize(values_);
    if (!piece_.box[state_axis].contains(row_))
      piece_ = matrix_.read(
          matrix_.rows_of({row_, std::min(row_ + 1 + numbers_per_read / width, matrix_.extent(state_axis))}));
    std::iota(columns_.begin(), columns_.end(), 0);
    for (std::int64_t column = 0; column < width; ++column) values_[column] = piece_.at(0, row_, column);
    return {columns_, values_, width * row_++};
  }

 private:
  ModelArray matrix_;
  std::int64_t row_;
  BoxValues piece_;
  std::vector<std::int32_t> columns_;
  std::vector<double> values_;
};

/// `pairs` ascend by state and action, and `open_rows(first)` reads the rows of `matrix` from there.
template <class OpenRows>
void pass_rows(const SparseMatrix& matrix, std::span<const Pair> pairs, OpenRows open_rows, ModelSink& sink) {
  if (pairs.empty()) return;
  const bool is_in_order = std::ranges::is_sorted(pairs, {}, &Pair::row);
  std::vector<std::size_t> by_row(pairs.size());
  std::iota(by_row.begin(), by_row.end(), 0);
  if (!is_in_order) std::ranges::sort(by_row, {}, [&](std::size_t pair) { return pairs[pair].row; });

  std::vector<std::int32_t> successors;
  std::vector<double> probabilities;
  std::vector<IndexRange> held(is_in_order ? 0 : pairs.size());
  std::int64_t next_row = pairs[by_row.front()].row;
  auto rows = open_rows(next_row);
  for (const std::size_t pair : by_row) {
    const auto& [state, action, row, reward] = pairs[pair];
    while (next_row++ < row) rows.next();
    Choice choice = checked_choice(matrix, rows.next(), state, action, reward, EmptyRows::refused);
    choice.name = action;
    if (is_in_order) {
      sink.add_choice(state, choice);
      continue;
    }
    held[pair] = {std::ssize(successors), std::ssize(successors) + std::ssize(choice.successors)};
    successors.insert(successors.end(), choice.successors.begin(), choice.successors.end());
    probabilities.insert(probabilities.end(), choice.probabilities.begin(), choice.probabilities.end());
  }
  for (std::size_t pair = 0; pair < held.size(); ++pair) {
    sink.add_choice(pairs[pair].state, {std::span(successors).subspan(held[pair].begin, held[pair].size()),
                                        std::span(probabilities).subspan(held[pair].begin, held[pair].size()),
                                        pairs[pair].reward, pairs[pair].action});
  }
}

void require_one_per_row(const NumberArray& array, std::int64_t rows) {
  if (array.size() == rows && std::ranges::count(array.shape(), rows) > 0) return;
  array.fail(fmt::format("has the shape {}, not ({},): one for each row of the transitions",
                         formats::format_shape(array.shape()), rows));
}

/// Those of the `kept` states, in the order of their rows.
std::vector<Pair> read_pairs(PairArrays& arrays, const SparseMatrix& matrix, IndexRange kept) {
  std::vector<Pair> pairs;
  for (std::int64_t first = 0; first < matrix.rows; first += numbers_per_read) {
    const std::int64_t count = std::min(numbers_per_read, matrix.rows - first);
    std::vector<std::int32_t> states(count);
    std::vector<std::int32_t> actions(count);
    std::vector<double> rewards(count);
    arrays.states.read(first, states);
    arrays.actions.read(first, actions);
    if (arrays.rewards) arrays.rewards->read(first, rewards);
    for (std::int64_t index = 0; index < count; ++index) {
      const std::int64_t row = first + index;
      if (states[index] < 0 || states[index] >= matrix.columns)
        arrays.states.fail(
            fmt::format("element {}: {}", row, describe_bad_index("state", states[index], matrix.columns)));
      if (actions[index] < 0)
        arrays.actions.fail(fmt::format("element {}: action {} is negative", row, actions[index]));
      const double reward = arrays.needs_rewards || std::isinf(rewards[index]) ? rewards[index] : 0;
      if (std::isnan(reward)) arrays.rewards->fail(fmt::format("element {}: the reward is NaN", row));
      if (kept.contains(states[index])) pairs.push_back({states[index], actions[index], row, reward});
    }
  }
  return pairs;
}

void sort_and_check(std::vector<Pair>& pairs, const NumberArray& states, IndexRange kept) {
  std::ranges::sort(pairs, {},
                    [](const Pair& pair) { return std::tuple(pair.state, pair.action, pair.row); });
  std::int64_t missing = kept.begin;
  for (std::size_t index = 0; index < pairs.size() && pairs[index].state <= missing; ++index) {
    const Pair& pair = pairs[index];
    if (pair.state < missing && pairs[index - 1].action == pair.action) {
      states.fail(fmt::format("{} is listed for both row {} and row {}",
                              describe_choice(pair.state, pair.action), pairs[index - 1].row, pair.row));
    }
    missing = pair.state + 1;
  }
  if (missing < kept.end)
    states.fail(fmt::format("state {} is not listed, but every state needs an action", missing));
}

/// A dense matrix stands for all three arrays in messages.
SparseMatrix outline_of(const std::variant<SparseMatrix, NumberArray>& transitions) {
  if (const auto* sparse = std::get_if<SparseMatrix>(&transitions)) return *sparse;
  const auto& dense = std::get<NumberArray>(transitions);
  if (dense.shape().size() != 2) {
    dense.fail(fmt::format("has the shape {}, but beside s_indices it must be (pairs, states)",
                           formats::format_shape(dense.shape())));
  }
  return {.rows = dense.shape()[0],
          .columns = dense.shape()[1],
          .row_index = dense,
          .indices = dense,
          .values = dense};
}

}  // namespace

void pass_pairs(PairArrays arrays, ModelSink& sink) {
  const SparseMatrix matrix = outline_of(arrays.transitions);
  if (matrix.columns < 1 || matrix.columns > std::min(matrix.rows, max_states)) {
    matrix.values.fail(
        fmt::format("has {} rows and {} columns, but needs a column for each state, and at least a row",
                    matrix.rows, matrix.columns));
  }
  require_one_per_row(arrays.states, matrix.rows);
  require_one_per_row(arrays.actions, matrix.rows);
  if (arrays.rewards) require_one_per_row(*arrays.rewards, matrix.rows);

  const IndexRange kept = sink.begin({.states = matrix.columns, .transitions = matrix.values.size()});
  std::vector<Pair> pairs = read_pairs(arrays, matrix, kept);
  sort_and_check(pairs, arrays.states, kept);
  if (std::holds_alternative<SparseMatrix>(arrays.transitions))
    return pass_rows(
        matrix, pairs, [&](std::int64_t first) { return SparseRows(matrix, first); }, sink);
  pass_rows(
      matrix, pairs, [&](std::int64_t first) { return DenseRows(matrix.values, first); }, sink);
}

void pass_stacked_actions(const SparseMatrix& matrix, RewardTable rewards, ModelSink& sink) {
  const std::int64_t actions = matrix.rows / matrix.columns;
  const IndexRange kept = sink.begin({.states = matrix.columns, .transitions = matrix.values.size()});
  std::vector<Pair> pairs;
  for (const double reward : rewards.read(kept, actions)) {
    const auto state = static_cast<std::int32_t>(kept.begin + std::ssize(pairs) / actions);
    const auto action = static_cast<std::int32_t>(std::ssize(pairs) % actions);
    pairs.push_back({state, action, action * matrix.columns + state, reward});
  }
  pass_rows(
      matrix, pairs, [&](std::int64_t first) { return SparseRows(matrix, first); }, sink);
}

}  // namespace triga::mdp
