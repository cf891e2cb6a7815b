#include "apps/mdp/readers/arrays/dense_layout.hpp"

#include <fmt/core.h>

#include <cmath>

#include "apps/formats/numpy/npy_header.hpp"
#include "apps/mdp/readers/arrays/reward_table.hpp"
#include "apps/mdp/readers/model_checks.hpp"

namespace triga::mdp {
namespace {

using formats::NumberArray;

std::vector<Axis> axes_in(Layout layout) {
  if (layout == Layout::action_first) return {action_axis, state_axis, successor_axis};
  return {state_axis, action_axis, successor_axis};
}

/// `rewards` are by state and action.
bool has_stochastic_rows(ModelArray cube, std::span<const double> rewards) {
  const std::int64_t size = cube.extent(state_axis);
  std::vector<double> sums(rewards.size());
  for_each_box(cube.rows_of({0, size}), cube.order(), cube.preferred_box_size(), [&](const Box& box) {
    const BoxValues piece = cube.read(box);
    for_each_element(box, cube.order(), [&](std::int64_t action, std::int64_t state, std::int64_t successor) {
      sums[state * size + action] += piece.at(action, state, successor);
    });
  });
  for (std::size_t row = 0; row < sums.size(); ++row) {
    if (!std::isinf(rewards[row]) && !is_one(sums[row])) return false;
  }
  return true;
}

bool have_same_rows(ModelArray one, ModelArray other, std::span<const double> rewards) {
  const std::int64_t size = one.extent(state_axis);
  bool same = true;
  for (std::int64_t state = 0; same && state < size; ++state) {
    const Box box = one.rows_of({state, state + 1});
    const BoxValues left = one.read(box);
    const BoxValues right = other.read(box);
    for_each_element(
        box, one.order(), [&](std::int64_t action, std::int64_t /*state*/, std::int64_t successor) {
          same = same && (std::isinf(rewards[state * size + action]) ||
                          left.at(action, state, successor) == right.at(action, state, successor));
        });
  }
  return same;
}

Layout layout_of_cube(const NumberArray& cube, const std::optional<NumberArray>& stored_rewards,
                      const LayoutClues& clues) {
  if (clues.given) return *clues.given;
  if (clues.name == "Q") return Layout::state_first;
  if (clues.name == "P" || cube.size() == 1) return Layout::action_first;

  // Rewards on the transitions are laid out as those are, and so tell nothing.
  const std::int64_t size = cube.shape().front();
  auto table = stored_rewards ? RewardTable::from_array(*stored_rewards, size, size, false) : RewardTable();
  if (table) {
    table->keep_only_forbidden();
    const std::vector<double> rewards = table->read({0, size}, size);
    const ModelArray action_first(cube, axes_in(Layout::action_first));
    const ModelArray state_first(cube, axes_in(Layout::state_first));
    // If neither fits, reading the rows says what is wrong with them.
    if (!has_stochastic_rows(state_first, rewards)) return Layout::action_first;
    if (!has_stochastic_rows(action_first, rewards) || have_same_rows(action_first, state_first, rewards))
      return Layout::state_first;
  }
  cube.fail(
      fmt::format("has as many actions as states, so it may be P[action, state, successor] or "
                  "Q[state, action, successor]; give {} for the first, or {} for the second",
                  clues.action_first_flag, clues.state_first_flag));
}

}  // namespace

std::vector<Axis> axes_of(const NumberArray& transitions, const std::optional<NumberArray>& rewards,
                          const LayoutClues& clues) {
  const std::vector<std::int64_t>& shape = transitions.shape();
  const bool has_rows = transitions.size() > 0 && shape.size() >= 2 && shape.back() <= max_states;
  if (has_rows && shape.size() == 2 && shape[0] == shape[1]) return {state_axis, successor_axis};
  const bool fits_action_first = has_rows && shape.size() == 3 && shape[1] == shape[2];
  const bool fits_state_first = has_rows && shape.size() == 3 && shape[0] == shape[2];
  if (fits_action_first && fits_state_first) return axes_in(layout_of_cube(transitions, rewards, clues));
  if (fits_action_first && clues.given != Layout::state_first) return axes_in(Layout::action_first);
  if (fits_state_first && clues.given != Layout::action_first) return axes_in(Layout::state_first);
  transitions.fail(fmt::format("has the shape {}, not {}{}{}", formats::format_shape(shape),
                               clues.given != Layout::state_first ? "(actions, states, states)" : "",
                               clues.given ? "" : " or ",
                               clues.given != Layout::action_first ? "(states, actions, states)" : ""));
}

}  // namespace triga::mdp
