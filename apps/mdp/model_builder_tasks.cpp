// How a `ModelBuilder` has tasks make its tiles.

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>

#include "apps/mdp/model_builder.hpp"
#include "apps/mdp/summarise.hpp"
#include "runtime/engine/resources.hpp"
#include "runtime/rehearsal.hpp"

namespace triga::mdp {

void ModelBuilder::add_share(IndexRange share, const AddChoices& add) {
  // A dry run runs no task.
  if (is_rehearsal(runtime_) || !(state_bytes_ > 0)) return add(share, *this);
  const std::int64_t block = model_.tiling.block_size();
  std::vector<IndexRange> tiles;
  for (std::int64_t begin = share.begin; begin < share.end; begin = tiles.back().end) {
    const auto bytes = static_cast<double>(tile_bytes_[std::min(tiles.size(), tile_bytes_.size() - 1)]);
    const auto states = static_cast<std::int64_t>(std::ceil(bytes / state_bytes_));
    tiles.push_back({begin, std::min(share.end, begin + std::max(block, divide_up(states, block) * block))});
  }
  // The stages are outside the budget, and each holds a few times the bytes of its transitions.
  const auto at_once = static_cast<std::size_t>(std::clamp<std::int64_t>(
      runtime_.memory_budget() / 32 / std::max<std::int64_t>(1, std::ranges::max(tile_bytes_)), 1,
      resources_of(runtime_).workers));
  std::deque<ModelBuilder> stages(std::min(at_once, tiles.size()), *this);
  for (std::size_t first = 0; first < tiles.size(); first += at_once) {
    const std::size_t count = std::min(at_once, tiles.size() - first);
    HostBatch::run(runtime_, [&](HostBatch& batch) {
      for (std::size_t index = 0; index < count; ++index)
        batch.submit([&, index] { stages[index].stage_tile(tiles[first + index], add); });
    });
    // Tasks are then being skipped, and the next collective call throws.
    if (runtime_.ranks().has_failed()) return;
    HostBatch::run(runtime_, [&](HostBatch& batch) {
      for (std::size_t index = 0; index < count; ++index) adopt_tile(stages[index], batch);
    });
  }
}

void ModelBuilder::stage_tile(IndexRange states, const AddChoices& add) {
  tile_bytes_ = {std::numeric_limits<std::int64_t>::max()};
  state_ = states.begin - 1;
  has_names_ = false;
  model_.summary = {};
  model_.choice_names.first_choice.clear();
  model_.reward_corrections.clear();
  add(states, *this);
  if (state_ + 1 != states.end) throw Error(fmt::format("state {} was given no choice", state_ + 1));
  close_state();
  seal_tile();
}

void ModelBuilder::adopt_tile(ModelBuilder& stage, HostBatch& batch) {
  const auto append = [earlier = static_cast<std::size_t>(model_.summary.choices)](
                          auto& all, const auto& more, auto absent) {
    all.resize(earlier, absent);
    all.insert(all.end(), more.begin(), more.end());
  };
  auto& [first_choice, names] = model_.choice_names;
  const Model& part = stage.model_;
  if (model_.tiles.empty()) {
    const auto states = static_cast<std::size_t>(model_.tiling.share().size());
    first_choice.reserve(states);
    names.reserve(part.choice_names.names.size() / part.choice_names.first_choice.size() * states);
  }
  for (const std::int64_t choice : part.choice_names.first_choice)
    first_choice.push_back(model_.summary.choices + choice);
  if (stage.has_names_) append(names, part.choice_names.names, unnamed);
  if (!part.reward_corrections.empty()) append(model_.reward_corrections, part.reward_corrections, 0.0);
  merge(model_.summary, part.summary);
  has_names_ |= stage.has_names_;
  if (has_names_) names.resize(static_cast<std::size_t>(model_.summary.choices), unnamed);
  state_ = stage.state_;
  model_.tiling.cut(state_ + 1);

  const auto room_for = [&]<class T>(const std::vector<T>& staged) {
    return runtime_.allocate<T>(std::ssize(staged));
  };
  const Tile& tile = model_.tiles.emplace_back(
      Tile{room_for(stage.first_choice_), room_for(stage.first_transition_), room_for(stage.successor_),
           room_for(stage.probability_), room_for(stage.reward_), room_for(stage.groups_[0]),
           room_for(stage.groups_[1])});
  model_.summary.bytes += tile.first_choice.bytes() + tile.first_transition.bytes() + tile.successor.bytes() +
                          tile.probability.bytes() + tile.reward.bytes();
  const auto hand_over = [&stage](auto... buffers) {
    const auto empty_into = [&](auto&... staged) {
      ((std::ranges::copy(staged, buffers.begin()), staged.clear()), ...);
    };
    empty_into(stage.first_choice_, stage.first_transition_, stage.successor_, stage.probability_,
               stage.reward_, stage.groups_[0], stage.groups_[1]);
  };
  batch.submit(hand_over, write(tile.first_choice), write(tile.first_transition), write(tile.successor),
               write(tile.probability), write(tile.reward), write(tile.groups), write(tile.policy_groups));
}

}  // namespace triga::mdp
