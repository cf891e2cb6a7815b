#include "apps/mdp/normalise.hpp"

#include <utility>

#include "apps/mdp/summarise.hpp"

namespace triga::mdp {
namespace {

/// Where each of `count` runs starts, and where the last ends. A dense tile has no `offsets`, and runs of one
/// `length`.
std::vector<std::int64_t> starts_of(const Buffer<std::int32_t>& offsets, std::int64_t count,
                                    std::int64_t length) {
  std::vector<std::int64_t> starts(static_cast<std::size_t>(count + 1));
  if (length == 0) std::ranges::copy(HostView(read(offsets)), starts.begin());
  for (std::int64_t run = 0; length > 0 && run <= count; ++run) starts[run] = run * length;
  return starts;
}

/// `summary` has counted the choices before this tile.
void normalise_tile(Runtime& runtime, Model& model, std::size_t index, ModelSummary& summary) {
  Tile& tile = model.tiles[index];
  const IndexRange states = model.tiling.tiles()[index];
  const auto first_choice = starts_of(tile.first_choice, states.size(), model.dense_actions);
  const auto first_transition =
      starts_of(tile.first_transition, tile.reward.size(), model.dense_actions > 0 ? model.states() : 0);
  const auto old_probability =
      std::exchange(tile.probability, runtime.allocate<double>(tile.probability.size()));
  const auto old_reward = std::exchange(tile.reward, runtime.allocate<double>(tile.reward.size()));
  const HostView given(read(old_probability));
  const HostView probability(write(tile.probability));
  const HostView reward(write(tile.reward));
  std::ranges::copy(HostView(read(old_reward)), reward.begin());

  for (std::int64_t choice = 0; choice < tile.reward.size(); ++choice) {
    const std::int64_t length = first_transition[choice + 1] - first_transition[choice];
    const auto from = given.span().subspan(first_transition[choice], length);
    const auto to = probability.span().subspan(first_transition[choice], length);
    const double excess = excess_of(from);
    const double divisor = needs_normalising(excess, length) ? 1 + excess : 1;
    std::ranges::transform(from, to.begin(), [&](double entry) { return entry / divisor; });
    if (summary.choices < std::ssize(model.reward_corrections))
      reward[choice] += model.reward_corrections[summary.choices];
    summarise_row(summary, 1 + excess, excess_of(to), length, reward[choice]);
  }
  for (std::int64_t own = 0; own < states.size(); ++own) {
    summarise_state(summary, states.begin + own,
                    reward.span().subspan(first_choice[own], first_choice[own + 1] - first_choice[own]));
  }
}

}  // namespace

void normalise(Runtime& runtime, Model& model) {
  ModelSummary own;
  for (std::size_t tile = 0; tile < model.tiles.size(); ++tile) normalise_tile(runtime, model, tile, own);
  model.reward_corrections = {};

  const ModelSummary given = std::exchange(model.summary, merge_ranks(own, runtime.ranks()));
  model.summary.bytes = given.bytes;
  model.summary.least_row_sum = given.least_row_sum;
  model.summary.greatest_row_sum = given.greatest_row_sum;
  model.summary.row_correction = given.row_correction;
  model.summary.reward_correction = given.reward_correction;
}

}  // namespace triga::mdp
