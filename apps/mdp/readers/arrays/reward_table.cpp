#include "apps/mdp/readers/arrays/reward_table.hpp"

#include <fmt/core.h>

#include <utility>

#include "apps/mdp/readers/model_checks.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

/// When two arrays differ in layout, no order suits both, and large panels of states keep the seeks few.
constexpr std::int64_t panel_size = 1 << 21;

void weigh_rewards(ModelArray& rewards, ModelArray& probabilities, IndexRange states,
                   std::span<double> expected) {
  const std::int64_t actions = rewards.extent(action_axis);
  const bool same_layout = rewards.order() == probabilities.order();
  const AxisOrder order = same_layout ? rewards.order() : AxisOrder{state_axis, action_axis, successor_axis};
  std::vector<std::int32_t> infinite_count(expected.size());
  for_each_box(rewards.rows_of(states), order, same_layout ? rewards.preferred_box_size() : panel_size,
               [&](const Box& box) {
                 const BoxValues reward_box = rewards.read(box);
                 const BoxValues probability_box = probabilities.read(box);
                 // In every order a row's successors ascend, so its sum has the same bits.
                 for_each_element(box, order,
                                  [&](std::int64_t action, std::int64_t state, std::int64_t successor) {
                                    const std::int64_t row = (state - states.begin) * actions + action;
                                    const double reward = reward_box.at(action, state, successor);
                                    const double probability = probability_box.at(action, state, successor);
                                    if (std::isfinite(reward)) {
                                      if (is_probability(probability)) expected[row] += probability * reward;
                                    } else if (std::isnan(reward) || probability != 0 ||
                                               ++infinite_count[row] == rewards.extent(successor_axis)) {
                                      // An infinite reward on an impossible transition counts only if it
                                      // fills the row.
                                      expected[row] += reward;
                                    }
                                  });
               });
}

/// A table of one action serves for all.
auto copy_from(ModelArray table, std::int64_t actions) {
  return [table = std::move(table), actions](IndexRange run, std::span<double> rewards) mutable {
    const BoxValues values = table.read(table.rows_of(run));
    const bool by_action = table.extent(action_axis) > 1;
    for (std::int64_t state = run.begin; state < run.end; ++state) {
      for (std::int64_t action = 0; action < actions; ++action)
        rewards[(state - run.begin) * actions + action] = values.at(by_action ? action : 0, state, 0);
    }
  };
}

}  // namespace

RewardTable::RewardTable(std::string name, Fill fill) : name_(std::move(name)), fill_(std::move(fill)) {}

std::optional<RewardTable> RewardTable::from_array(const formats::NumberArray& array, std::int64_t states,
                                                   std::int64_t actions, bool allow_flat) {
  using Shape = std::vector<std::int64_t>;
  const Shape& shape = array.shape();
  if (shape == Shape{states, actions} || shape == Shape{states, 1} || shape == Shape{states}) {
    const auto axes = shape.size() == 2 ? std::vector{state_axis, action_axis} : std::vector{state_axis};
    return RewardTable(array.name(), copy_from({array, axes}, actions));
  }
  if (!allow_flat || shape != Shape{states * actions}) return std::nullopt;
  return RewardTable(array.name(),
                     [flat = array, actions](IndexRange run, std::span<double> rewards) mutable {
                       flat.read(run.begin * actions, rewards);
                     });
}

RewardTable RewardTable::from_stacked_actions(const formats::NumberArray& array, std::int64_t states,
                                              std::int64_t actions) {
  if (array.fortran_order())
    return {array.name(), copy_from({array.reshaped({states, actions}), {state_axis, action_axis}}, actions)};
  return {array.name(), copy_from({array.reshaped({actions, states}), {action_axis, state_axis}}, actions)};
}

RewardTable RewardTable::from_sparse(const SparseMatrix& matrix) {
  auto fill = [matrix, rows = std::optional<SparseRows>()](IndexRange run,
                                                           std::span<double> rewards) mutable {
    if (!rows) rows.emplace(matrix, run.begin);
    for (std::int64_t state = run.begin; state < run.end; ++state) {
      const SparseRow row = rows->next();
      for (std::size_t entry = 0; entry < row.columns.size(); ++entry) {
        const std::int32_t action = row.columns[entry];
        if (action < 0 || action >= matrix.columns) {
          matrix.indices.fail(
              fmt::format("state {}: {}", state, describe_bad_index("action", action, matrix.columns)));
        }
        rewards[(state - run.begin) * matrix.columns + action] += row.values[entry];
      }
    }
  };
  return {matrix.values.name(), std::move(fill)};
}

RewardTable RewardTable::from_transitions(ModelArray rewards, ModelArray probabilities) {
  std::string name = rewards.array().name();
  RewardTable table{std::move(name), [rewards = std::move(rewards), probabilities = std::move(probabilities)](
                                         IndexRange run, std::span<double> expected) mutable {
                      weigh_rewards(rewards, probabilities, run, expected);
                    }};
  table.mark_as_weighted();
  return table;
}

std::vector<double> RewardTable::read(IndexRange states, std::int64_t actions) {
  std::vector<double> rewards(states.size() * actions);
  if (!fill_ || rewards.empty()) return rewards;
  fill_(states, rewards);
  for (std::int64_t state = states.begin; state < states.end; ++state) {
    std::int64_t forbidden = 0;
    for (std::int64_t action = 0; action < actions; ++action) {
      double& reward = rewards[(state - states.begin) * actions + action];
      if (std::isinf(reward)) {
        ++forbidden;
      } else if (only_forbidden_) {
        reward = 0;
      } else if (std::isnan(reward)) {
        throw InputError(fmt::format("{}: {}: the reward is NaN", name_, describe_choice(state, action)));
      }
    }
    if (forbidden == actions) {
      throw InputError(
          fmt::format("{}: state {}: every action is forbidden by an infinite reward", name_, state));
    }
  }
  return rewards;
}

}  // namespace triga::mdp
