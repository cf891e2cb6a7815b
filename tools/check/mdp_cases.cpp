#include <limits>
#include <numeric>

#include "apps/mdp/state_groups.hpp"
#include "codelets/mdp/dense_sweep.hpp"
#include "codelets/mdp/interval_sweep.hpp"
#include "codelets/mdp/reshape.hpp"
#include "codelets/mdp/sliced_sweep.hpp"
#include "codelets/mdp/sparse_sweep.hpp"
#include "tools/check/checker.hpp"

namespace triga::check {
namespace {

constexpr int states = 301;
/// The tile under test, and where it lies among the states.
constexpr int own_states = 131;
constexpr int own = 17;
constexpr double forbidden = -std::numeric_limits<double>::infinity();

/// Offsets of `count` runs, each from `least` to `most` long.
std::vector<std::int32_t> offsets(Checker& checker, int count, int least, int most) {
  auto lengths = checker.integers(count + 1, most - least + 1);
  for (auto& length : lengths) length += least;
  std::exclusive_scan(lengths.begin(), lengths.end(), lengths.begin(), 0);
  return lengths;
}

constexpr int slices = (own_states + team_lanes - 1) / team_lanes;

/// Offsets of slices with `per_lane` elements in each lane.
std::vector<std::int32_t> slice_offsets(int per_lane) {
  std::vector<std::int32_t> first;
  for (int slice = 0; slice <= slices; ++slice) first.push_back(slice * team_lanes * per_lane);
  return first;
}

void check_sliced(Checker& checker, int width) {
  constexpr int choices = 5;
  const auto first_reward = slice_offsets(choices);
  const auto first_entry = slice_offsets(choices * width);
  const auto successor = checker.integers(first_entry.back(), states);
  const auto probability = checker.reals(successor.size());
  const auto reward = checker.reals(first_reward.back());
  const auto x = checker.reals(states);
  const auto y = checker.reals(own_states);
  const auto policy = checker.integers(own_states, 2);
  const auto first_choice = offsets(checker, own_states, 2, choices);
  const auto first_transition = offsets(checker, first_choice.back(), 0, width);
  checker.compare(mdp::sliced_pack, slices, successor, probability, reward, first_reward, first_entry, policy,
                  first_choice, first_transition, successor, probability, reward, own_states, 0);
  checker.compare(mdp::sliced_backup, slices, y, policy, first_reward, first_entry, successor, probability,
                  reward, x, own_states, 0.9, 0.01);
  checker.compare(mdp::sliced_follow, slices, y, first_entry, successor, probability, reward, x, own_states,
                  own, -1.0, 0.9, 1.0, 0.01);
}

/// With more choices than `staged_rows`, a state takes several rounds, and with long rows so does a row.
void check_sparse(Checker& checker, int count, int most_choices, int longest_row) {
  const auto first_choice = offsets(checker, count, 2, most_choices);
  const auto first_transition = offsets(checker, first_choice.back(), 0, longest_row);
  const auto groups = mdp::group_states(first_choice, first_transition, false);
  const auto policy_groups = mdp::group_states(first_choice, first_transition, true);
  const auto successor = checker.integers(first_transition.back(), states);
  const auto probability = checker.reals(successor.size());
  auto reward = checker.reals(first_choice.back());
  const auto x = checker.reals(states);
  const auto y = checker.reals(count);
  const auto policy = checker.integers(count, 2);
  checker.compare(mdp::sparse_follow, policy_groups.size() - 1, y, policy, policy_groups, first_choice,
                  first_transition, successor, probability, reward, x, count, own, -1.0, 0.9, 1.0, 0.01);
  reward[0] = forbidden;
  checker.compare(mdp::sparse_backup, groups.size() - 1, y, policy, groups, first_choice, first_transition,
                  successor, probability, reward, x, 0.9, 0.01);
  checker.compare(mdp::sparse_reshape, count, reward, first_choice, first_transition, successor, probability,
                  reward, x, own, 0.9);
  // Every third interval is closed, and so are all of the last group's.
  auto upper = x;
  for (int state = 0; state < own + groups[groups.size() - 2]; ++state) upper[state] += state % 3 * 2;
  checker.compare(mdp::sparse_narrow, groups.size() - 1, y, y, policy, groups, first_choice, first_transition,
                  successor, probability, reward, x, upper, own, 0.9, 1e-15);
}

void check_dense(Checker& checker) {
  constexpr int actions = 7;
  constexpr std::size_t choices = std::size_t{own_states} * actions;
  const auto probability = checker.reals(choices * states);
  auto reward = checker.reals(choices);
  const auto x = checker.reals(states);
  const auto y = checker.reals(own_states);
  const auto policy = checker.integers(own_states, actions);
  checker.compare(mdp::dense_follow, own_states, y, policy, probability, reward, x, states, actions, own,
                  -1.0, 0.9, 1.0, 0.01);
  reward[0] = forbidden;
  checker.compare(mdp::dense_backup, own_states, y, policy, probability, reward, x, states, actions,
                  own_states, actions, 0.9, 0.01);
  constexpr int parts = 3;
  const auto part_values = checker.reals(std::size_t{parts} * own_states);
  const auto part_policy = checker.integers(part_values.size(), actions);
  checker.compare(mdp::dense_backup, parts * own_states, part_values, part_policy, probability, reward, x,
                  states, actions, own_states, 3, 0.9, -0.0);
  checker.compare(mdp::dense_choose, own_states, y, policy, part_values, part_policy, own_states, parts,
                  0.01);
  checker.compare(mdp::dense_reshape, choices, reward, probability, reward, x, states, actions, own, 0.9);
}

}  // namespace

void check_mdp_codelets(Checker& checker) {
  check_sparse(checker, 280, 5, 8);
  check_sparse(checker, 6, 700, 2);
  check_sparse(checker, 4, 3, 1500);
  for (const int width : {1, 3, 11}) check_sliced(checker, width);
  check_dense(checker);
}

}  // namespace triga::check
