#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "apps/mdp/model_sink.hpp"
#include "runtime/buffer.hpp"
#include "runtime/tiling.hpp"

namespace triga::mdp {

/// The rows of a run of states. A dense tile has only `probability`, as P[state, action, successor], and
/// `reward`.
struct Tile {
  Buffer<std::int32_t> first_choice;
  Buffer<std::int32_t> first_transition;
  Buffer<std::int32_t> successor;
  Buffer<double> probability;
  Buffer<double> reward;
  /// The first state of each group that a block of threads sweeps, over all choices and over a policy's.
  Buffer<std::int32_t> groups;
  Buffer<std::int32_t> policy_groups;
};

/// What the error bounds and the checks on rewards need to know of all the rows, on every rank.
struct ModelSummary {
  static constexpr std::int64_t none = std::numeric_limits<std::int64_t>::max();

  std::int64_t choices = 0;
  std::int64_t transitions = 0;
  std::int64_t bytes = 0;
  std::int64_t longest_row = 0;
  /// Of the rows as they were given. Like all that follow, they leave forbidden choices out.
  double least_row_sum = std::numeric_limits<double>::infinity();
  double greatest_row_sum = 0;
  /// The most by which a row that is not empty misses 1.
  double row_excess = 0;
  /// The most by which normalising changes a row's sum, and a reward.
  double row_correction = 0;
  double reward_correction = 0;
  double least_reward = std::numeric_limits<double>::infinity();
  double greatest_reward = -std::numeric_limits<double>::infinity();
  /// The greatest size of any state's highest reward, and of any state's lowest.
  double highest_reward_size = 0;
  double lowest_reward_size = 0;
  /// The first state with a reward of +inf, with one of -inf, and with no finite one.
  std::int64_t first_plus_infinity = none;
  std::int64_t first_minus_infinity = none;
  std::int64_t first_without_choice = none;

  [[nodiscard]] bool has_rewards_of_both_signs() const { return least_reward < 0 && greatest_reward > 0; }
};

/// The action names of this rank's choices, as indices into `ModelInfo::action_names`. Empty if none has one.
struct ChoiceNames {
  /// By state of the share.
  std::vector<std::int64_t> first_choice;
  std::vector<std::int32_t> names;
};

/// This rank's share of a Markov decision process. Copies share their tiles.
struct Model {
  Tiling tiling;
  /// 0 for a sparse model.
  std::int32_t dense_actions = 0;
  std::vector<Tile> tiles;
  ModelSummary summary;
  ChoiceNames choice_names;
  ModelInfo info;
  /// What normalising adds to the reward of each of this rank's choices. Zeros at the end are left out.
  std::vector<double> reward_corrections;

  [[nodiscard]] std::int64_t states() const { return tiling.size(); }
};

/// Calls `visit(state, index within the state, choice)` for each choice of one tile of a sparse model, in
/// order.
template <class Visit>
void visit_choices(const Model& model, std::size_t tile, Visit visit) {
  const IndexRange states = model.tiling.tiles()[tile];
  const HostView first_choice(read(model.tiles[tile].first_choice));
  const HostView first_transition(read(model.tiles[tile].first_transition));
  const HostView successor(read(model.tiles[tile].successor));
  const HostView probability(read(model.tiles[tile].probability));
  const HostView reward(read(model.tiles[tile].reward));
  for (std::int64_t state = 0; state < states.size(); ++state) {
    for (std::int32_t choice = first_choice[state]; choice < first_choice[state + 1]; ++choice) {
      const auto first = static_cast<std::size_t>(first_transition[choice]);
      const auto length = static_cast<std::size_t>(first_transition[choice + 1]) - first;
      visit(static_cast<std::int32_t>(states.begin + state), choice - first_choice[state],
            Choice{successor.span().subspan(first, length), probability.span().subspan(first, length),
                   reward[choice]});
    }
  }
}

/// The same, for all of this rank's tiles.
template <class Visit>
void visit_choices(const Model& model, Visit visit) {
  for (std::size_t tile = 0; tile < model.tiles.size(); ++tile) visit_choices(model, tile, visit);
}

/// The same, giving each tile up after use, so that rewriting a model does not double its memory.
template <class Visit>
void consume_choices(Model model, Visit visit) {
  for (std::size_t tile = 0; tile < model.tiles.size(); ++tile) {
    visit_choices(model, tile, visit);
    model.tiles[tile] = {};
  }
}

}  // namespace triga::mdp
