#include "apps/mdp/model_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "apps/mdp/state_groups.hpp"
#include "apps/mdp/summarise.hpp"
#include "codelets/mdp/dense_sweep.hpp"
#include "codelets/mdp/sparse_sweep.hpp"
#include "runtime/balance.hpp"
#include "runtime/balance/tile_size.hpp"
#include "runtime/error.hpp"
#include "runtime/rehearsal.hpp"

namespace triga::mdp {
namespace {

constexpr std::int64_t dense_entry_bytes = sizeof(double);
constexpr std::int64_t sparse_entry_bytes = sizeof(double) + sizeof(std::int32_t);
constexpr std::int64_t largest_tile_entries = std::numeric_limits<std::int32_t>::max();

/// Small enough for fine tiles, and large enough that there are few partial sums to send.
std::int64_t sparse_block_size(std::int64_t states) {
  const auto root = static_cast<std::uint64_t>(std::sqrt(static_cast<double>(states)));
  return static_cast<std::int64_t>(std::bit_floor(std::max<std::uint64_t>(1, root / 2)));
}

TypicalTask typical_task(const ModelShape& shape) {
  return {shape.dense_actions > 0 ? dense_backup.codelet : sparse_backup.codelet};
}

std::vector<std::int64_t> tile_bytes_of(Runtime& runtime, const ModelShape& shape, std::int64_t bytes) {
  TileNeeds needs{.bytes = bytes, .task = typical_task(shape), .migrates = true};
  // With the shortest rows, offsets, rewards and vectors make a sparse tile's task several times as large.
  needs.largest = shape.dense_actions > 0
                      ? largest_tile_entries * dense_entry_bytes / 2
                      : std::min(largest_tile_entries, resources_of(runtime).task_bytes / 8);
  if (auto tiles = choose_tiles_for_gpus(runtime, needs, shape.states * dense_entry_bytes); !tiles.empty())
    return tiles;
  needs.largest = largest_tile_entries;
  return {choose_tile_bytes(runtime, needs)};
}

/// In an order that vectorises, and that does not depend on how the row arrived.
double sum_of(std::span<const double> row) {
  std::array<double, 16> sums{};
  for (; row.size() >= sums.size(); row = row.subspan(sums.size())) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += row[lane];
  }
  return std::accumulate(row.begin(), row.end(), std::accumulate(sums.begin(), sums.end(), 0.0));
}

}  // namespace

IndexRange ModelBuilder::begin(const ModelShape& shape) {
  if (shape.states < 1 || shape.states > max_states) {
    throw InputError(fmt::format("a model has from 1 to {} states, not {}", max_states, shape.states));
  }
  const std::int64_t block_size = shape.dense_actions > 0 ? 1 : sparse_block_size(shape.states);
  const std::vector<double> speeds = modelled_speeds(runtime_, typical_task(shape));
  const IndexRange share = begin(shape, Tiling(shape.states, block_size, runtime_.ranks().rank(), speeds));
  return skips_rows() ? IndexRange{} : share;
}

IndexRange ModelBuilder::begin_like(const Model& original) {
  // The original's tiles are given up as these are made, so there is no more room to ask for.
  const IndexRange share =
      begin({.states = original.states()},
            Tiling(original.tiling.block_size(), runtime_.ranks().rank(), original.tiling.ends_of_shares()));
  tile_bytes_ = tile_bytes_of(runtime_, {.states = original.states()},
                              original.summary.transitions * sparse_entry_bytes / runtime_.ranks().count());
  return share;
}

IndexRange ModelBuilder::begin(const ModelShape& shape, Tiling tiling) {
  model_.tiling = std::move(tiling);
  model_.dense_actions = shape.dense_actions;
  has_weighted_rewards_ = shape.has_weighted_rewards;
  const IndexRange share = model_.tiling.share();
  const std::int64_t dense_entries = shape.states * shape.dense_actions;
  state_bytes_ = dense_entries > 0 ? static_cast<double>(dense_entries) * dense_entry_bytes
                                   : static_cast<double>(shape.transitions) /
                                         static_cast<double>(shape.states) * sparse_entry_bytes;
  const double share_bytes = state_bytes_ * static_cast<double>(share.size());
  runtime_.require_room(share_bytes);
  tile_bytes_ = tile_bytes_of(runtime_, shape, static_cast<std::int64_t>(share_bytes));
  state_ = share.begin - 1;
  if (dense_entries == 0) return share;

  cut_dense_tiles(dense_entries * dense_entry_bytes);
  for (const IndexRange states : model_.tiling.tiles()) {
    model_.tiles.push_back({.probability = runtime_.allocate<double>(states.size() * dense_entries)});
  }
  tile_started_.assign(model_.tiles.size(), false);
  row_sums_.assign(static_cast<std::size_t>(share.size() * shape.dense_actions), std::nan(""));
  row_excesses_.resize(row_sums_.size());
  return share;
}

void ModelBuilder::cut_dense_tiles(std::int64_t state_bytes) {
  Tiling& tiling = model_.tiling;
  if (tile_bytes_.size() == 1) return tiling.cut_evenly(tile_bytes_[0] / state_bytes);
  std::int64_t bytes = state_bytes / 2;
  for (const std::int64_t more : tile_bytes_) {
    bytes += more;
    const std::int64_t end = std::min(tiling.share().begin + bytes / state_bytes, tiling.share().end);
    if (end > tiling.uncut()) tiling.cut(end);
  }
  tiling.cut_evenly(tile_bytes_.back() / state_bytes);
}

void ModelBuilder::add_choice(std::int64_t state, const Choice& choice) {
  if (state != state_ || first_choice_.empty()) open_state(state);
  const auto outside = [&](std::int32_t successor) { return successor < 0 || successor >= model_.states(); };
  if (choice.successors.size() != choice.probabilities.size() ||
      std::ranges::any_of(choice.successors, outside)) {
    throw InputError(
        fmt::format("state {}: a choice needs a state of the model for each probability", state));
  }
  if (std::ssize(successor_) + std::ssize(choice.successors) > largest_tile_entries) {
    throw InputError(fmt::format("state {}: it and its neighbours have over 2^31 transitions", state));
  }
  first_transition_.push_back(static_cast<std::int32_t>(successor_.size()));
  successor_.insert(successor_.end(), choice.successors.begin(), choice.successors.end());
  probability_.insert(probability_.end(), choice.probabilities.begin(), choice.probabilities.end());
  reward_.push_back(choice.reward);

  if (choice.name != unnamed && !std::exchange(has_names_, true)) {
    model_.choice_names.names.assign(static_cast<std::size_t>(model_.summary.choices), unnamed);
  }
  if (has_names_) model_.choice_names.names.push_back(choice.name);
  count_row(std::accumulate(choice.probabilities.begin(), choice.probabilities.end(), 0.0),
            excess_of(choice.probabilities), std::ssize(choice.successors), choice.reward,
            choice.reward_correction);
}

void ModelBuilder::count_row(double sum, double excess, std::int64_t length, double reward,
                             double correction) {
  if (has_weighted_rewards_) correction = correction_of(reward, excess, length);
  if (correction != 0) {
    model_.reward_corrections.resize(static_cast<std::size_t>(model_.summary.choices));
    model_.reward_corrections.push_back(correction);
    model_.summary.reward_correction = std::max(model_.summary.reward_correction, std::abs(correction));
  }
  summarise_row(model_.summary, sum, excess, length, reward);
}

void ModelBuilder::open_state(std::int64_t state) {
  if (state != state_ + 1 || !model_.tiling.share().contains(state) || model_.dense_actions > 0) {
    throw Error(fmt::format("a choice of state {} came where one of state {} was due", state, state_ + 1));
  }
  close_state();
  const std::int64_t tile_bytes = tile_bytes_[std::min(model_.tiles.size(), tile_bytes_.size() - 1)];
  const bool is_full =
      std::max(std::ssize(successor_), std::ssize(reward_)) * sparse_entry_bytes >= tile_bytes;
  if (is_full && state % model_.tiling.block_size() == 0) close_tile();
  state_ = state;
  first_choice_.push_back(static_cast<std::int32_t>(reward_.size()));
  model_.choice_names.first_choice.push_back(model_.summary.choices);
}

void ModelBuilder::close_state() {
  if (first_choice_.empty()) return;
  summarise_state(model_.summary, state_,
                  std::span(reward_).subspan(static_cast<std::size_t>(first_choice_.back())));
}

void ModelBuilder::seal_tile() {
  first_choice_.push_back(static_cast<std::int32_t>(reward_.size()));
  first_transition_.push_back(static_cast<std::int32_t>(successor_.size()));
  groups_ = {group_states(first_choice_, first_transition_, false),
             group_states(first_choice_, first_transition_, true)};
}

void ModelBuilder::close_tile() {
  if (first_choice_.empty()) return;
  model_.tiling.cut(state_ + 1);
  seal_tile();
  const std::array both_groups{runtime_.upload<std::int32_t>(groups_[0]),
                               runtime_.upload<std::int32_t>(groups_[1])};
  const auto hand_over = [&]<class T>(std::vector<T>& staged) {
    auto buffer = runtime_.upload<T>(staged);
    staged.clear();
    model_.summary.bytes += buffer.bytes();
    return buffer;
  };
  model_.tiles.push_back({hand_over(first_choice_), hand_over(first_transition_), hand_over(successor_),
                          hand_over(probability_), hand_over(reward_), both_groups[0], both_groups[1]});
}

void ModelBuilder::add_block(const DenseBlock& block) {
  const auto within = [](IndexRange inner, IndexRange outer) {
    return outer.begin <= inner.begin && inner.end <= outer.end;
  };
  if (!within(block.states, model_.tiling.share()) || !within(block.actions, {0, model_.dense_actions}) ||
      !within(block.successors, {0, model_.states()})) {
    throw Error("a block lies outside this rank's share of the model");
  }
  const auto& tiles = model_.tiling.tiles();
  for (auto tile = std::ranges::upper_bound(tiles, block.states.begin, {}, &IndexRange::end);
       tile != tiles.end() && tile->begin < block.states.end; ++tile) {
    copy_rows(block, static_cast<std::size_t>(tile - tiles.begin()),
              {std::max(tile->begin, block.states.begin), std::min(tile->end, block.states.end)});
  }
}

void ModelBuilder::copy_rows(const DenseBlock& block, std::size_t tile, IndexRange states) {
  const Buffer<double>& buffer = model_.tiles[tile].probability;
  if (!tile_started_[tile]) {
    const HostView allocated(write(buffer));
    tile_started_[tile] = true;
  }
  const HostView target(update(buffer));
  const auto [action_stride, state_stride, successor_stride] = block.strides;
  for (std::int64_t state = states.begin; state < states.end; ++state) {
    for (std::int64_t action = block.actions.begin; action < block.actions.end; ++action) {
      const double* from = block.probabilities.data() + (action - block.actions.begin) * action_stride +
                           (state - block.states.begin) * state_stride;
      const std::int64_t row = (state - model_.tiling.tiles()[tile].begin) * model_.dense_actions + action;
      const std::span to(&target[row * model_.states() + block.successors.begin],
                         static_cast<std::size_t>(block.successors.size()));
      if (successor_stride == 1) {
        std::copy_n(from, to.size(), to.begin());
      } else {
        for (std::int64_t i = 0; i < std::ssize(to); ++i)
          to[static_cast<std::size_t>(i)] = from[i * successor_stride];
      }
      if (std::ssize(to) != model_.states()) continue;
      const std::int64_t own = (state - model_.tiling.share().begin) * model_.dense_actions + action;
      row_sums_[own] = sum_of(to);
      row_excesses_[own] = excess_of(to);
    }
  }
}

void ModelBuilder::set_rewards(std::span<const double> rewards) {
  if (skips_rows()) return;
  if (rewards.size() != row_sums_.size()) throw Error("a dense model needs one reward per state and action");
  const auto actions = static_cast<std::size_t>(model_.dense_actions);
  const auto length = static_cast<std::size_t>(model_.states());
  std::span<double> sums = row_sums_;
  std::span<double> excesses = row_excesses_;
  for (std::size_t tile = 0; tile < model_.tiles.size(); ++tile) {
    const IndexRange states = model_.tiling.tiles()[tile];
    const std::size_t rows = static_cast<std::size_t>(states.size()) * actions;
    if (std::ranges::any_of(sums.first(rows), [](double sum) { return std::isnan(sum); })) {
      const HostView probability(read(model_.tiles[tile].probability));
      for (std::size_t row = 0; row < rows; ++row) {
        sums[row] = sum_of(probability.span().subspan(row * length, length));
        excesses[row] = excess_of(probability.span().subspan(row * length, length));
      }
    }
    for (std::size_t row = 0; row < rows; ++row) {
      count_row(sums[row], excesses[row], model_.states(), rewards[row], 0);
      if (row % actions == 0)
        summarise_state(model_.summary, states.begin + static_cast<std::int64_t>(row / actions),
                        rewards.subspan(row, actions));
    }
    model_.tiles[tile].reward = runtime_.upload(rewards.first(rows));
    model_.summary.bytes += model_.tiles[tile].probability.bytes() + model_.tiles[tile].reward.bytes();
    rewards = rewards.subspan(rows);
    sums = sums.subspan(rows);
    excesses = excesses.subspan(rows);
  }
}

bool ModelBuilder::skips_rows() const {
  return model_.dense_actions > 0 && is_rehearsal(runtime_);
}

void ModelBuilder::imagine_rows() {
  for (Tile& tile : model_.tiles) {
    const HostView probability(write(tile.probability));
    tile.reward = runtime_.upload<double>(std::vector<double>(tile.probability.size() / model_.states()));
    for (std::int64_t row = 0; row < tile.reward.size(); ++row)
      summarise_row(model_.summary, 1, 0, model_.states(), 1);
    model_.summary.bytes += tile.probability.bytes() + tile.reward.bytes();
  }
  model_.summary.highest_reward_size = 1;
}

Model ModelBuilder::finish(ModelInfo info) {
  runtime_.ranks().together([&] {
    if (skips_rows()) imagine_rows();
    close_state();
    close_tile();
    const std::int64_t missing = model_.tiling.uncut();
    if (missing < model_.tiling.share().end)
      throw Error(fmt::format("state {} was given no choice", missing));
  });
  if (!has_names_) model_.choice_names = {};
  model_.summary = merge_ranks(model_.summary, runtime_.ranks());
  model_.info = std::move(info);
  return std::move(model_);
}

}  // namespace triga::mdp
