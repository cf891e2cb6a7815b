#include <limits>
#include <numeric>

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

void check_sliced(Checker& checker) {
  constexpr int choices = 5;
  constexpr int width = 3;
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

void check_sparse(Checker& checker) {
  const auto first_choice = offsets(checker, own_states, 2, 5);
  const auto first_transition = offsets(checker, first_choice.back(), 0, 12);
  const auto successor = checker.integers(first_transition.back(), states);
  const auto probability = checker.reals(successor.size());
  auto reward = checker.reals(first_choice.back());
  const auto x = checker.reals(states);
  const auto y = checker.reals(own_states);
  const auto policy = checker.integers(own_states, 2);
  checker.compare(mdp::sparse_follow, own_states, y, policy, first_choice, first_transition, successor,
                  probability, reward, x, own_states, own, -1.0, 0.9, 1.0, 0.01);
  reward[0] = forbidden;
  checker.compare(mdp::sparse_backup, own_states, y, policy, first_choice, first_transition, successor,
                  probability, reward, x, 0.9, 0.01);
  checker.compare(mdp::sparse_reshape, own_states, reward, first_choice, first_transition, successor,
                  probability, reward, x, own, 0.9);
  auto upper = x;
  for (double& bound : upper) bound += 4;
  checker.compare(mdp::sparse_narrow, own_states, y, y, policy, first_choice, first_transition, successor,
                  probability, reward, x, upper, own, 0.9, 1e-15);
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
  checker.compare(mdp::dense_backup, own_states, y, policy, probability, reward, x, states, actions, 0.9,
                  0.01);
  checker.compare(mdp::dense_reshape, choices, reward, probability, reward, x, states, actions, own, 0.9);
}

}  // namespace

void check_mdp_codelets(Checker& checker) {
  check_sparse(checker);
  check_sliced(checker);
  check_dense(checker);
}

}  // namespace triga::check
