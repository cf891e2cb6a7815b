#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "apps/mdp/readers/arrays/checked_choice.hpp"
#include "apps/mdp/readers/without_zeros.hpp"

namespace triga::mdp {
namespace {

constexpr std::int64_t rewards_per_read = 1 << 15;

}  // namespace

Choice check_unusual_row(const SparseMatrix& matrix, const SparseRow& row, std::int64_t state,
                         std::int64_t action, EmptyRows empty_rows) {
  for (std::int64_t entry = 0; entry < std::ssize(row.values); ++entry) {
    const auto place = [&] {
      return fmt::format("entry {}: {}", row.first_entry + entry, describe_choice(state, action));
    };
    if (const std::int32_t successor = row.columns[entry]; successor < 0 || successor >= matrix.columns) {
      matrix.indices.fail(
          fmt::format("{}: {}", place(), describe_bad_index("state", successor, matrix.columns)));
    }
    if (!is_probability(row.values[entry])) {
      matrix.values.fail(fmt::format("{}: {}", place(), describe_bad_probability(row.values[entry])));
    }
  }
  const double sum = std::accumulate(row.values.begin(), row.values.end(), 0.0);
  if (!is_one(sum) && (sum != 0 || empty_rows == EmptyRows::refused)) {
    matrix.values.fail(fmt::format("{}: {}", describe_choice(state, action), describe_bad_sum(sum)));
  }
  return without_zeros(row.columns, row.values);
}

void pass_sparse_model(const SparseMatrix& probabilities, RewardTable rewards, EmptyRows empty_rows,
                       ModelSink& sink) {
  pass_sparse_actions({&probabilities, 1}, std::move(rewards), empty_rows, sink);
}

void pass_sparse_actions(std::span<const SparseMatrix> matrices, RewardTable rewards, EmptyRows empty_rows,
                         ModelSink& sink) {
  const std::int64_t states = matrices.front().columns;
  const std::int64_t actions_each = matrices.front().rows / states;
  const std::int64_t actions = actions_each * std::ssize(matrices);
  std::int64_t transitions = 0;
  for (const SparseMatrix& matrix : matrices) transitions += matrix.values.size();
  const IndexRange kept = sink.begin(
      {.states = states, .transitions = transitions, .has_weighted_rewards = rewards.is_weighted()});
  if (kept.empty()) return;

  std::vector<SparseRows> rows;
  for (const SparseMatrix& matrix : matrices) rows.emplace_back(matrix, kept.begin * actions_each);
  const std::int64_t states_per_read = std::max<std::int64_t>(1, rewards_per_read / actions);
  for (std::int64_t first = kept.begin; first < kept.end; first += states_per_read) {
    const IndexRange run{first, std::min(first + states_per_read, kept.end)};
    const std::vector<double> run_rewards = rewards.read(run, actions);
    for (std::int64_t state = run.begin; state < run.end; ++state) {
      for (std::int64_t action = 0; action < actions; ++action) {
        const std::int64_t source = actions_each == 1 ? action : 0;
        const SparseRow row = rows[source].next();
        const double reward = run_rewards[(state - first) * actions + action];
        sink.add_choice(state, checked_choice(matrices[source], row, state, action, reward, empty_rows));
      }
    }
  }
}

}  // namespace triga::mdp
