#include "apps/mdp/iteration/bellman.hpp"

#include <algorithm>
#include <cmath>

#include "apps/mdp/iteration/gathering.hpp"
#include "apps/mdp/iteration/tile_homes.hpp"
#include "codelets/dense/vector.hpp"
#include "codelets/mdp/dense_sweep.hpp"
#include "codelets/mdp/reshape.hpp"
#include "codelets/mdp/sliced_sweep.hpp"
#include "codelets/mdp/sparse_sweep.hpp"
#include "runtime/engine/core_task.hpp"
#include "runtime/support/numbers.hpp"

namespace triga::mdp {
namespace {

/// A tenth on top of the model, or what no machine of that size would miss; but nothing that would push tiles
/// to disk.
std::int64_t allowance_for_copies(const Model& model, const Runtime& runtime) {
  const std::int64_t share = model.summary.bytes / runtime.ranks().count();
  const std::int64_t small_change = 8 * mebibyte * std::max(16, worker_mix(runtime).cores);
  for (const std::int64_t allowance : {share / 10 + small_change, share / 10 + 128 * mebibyte}) {
    if (model.dense_actions == 0 && 2 * (share + allowance) <= runtime.memory_budget()) return allowance;
  }
  return 0;
}

double work_of(const Tile& tile) {
  return static_cast<double>(tile.probability.size() + tile.reward.size());
}

}  // namespace

Bellman::Bellman(Runtime& runtime, Model model, double discount, bool minimize)
    : runtime_(runtime),
      model_(std::move(model)),
      plan_(plan_gathering(runtime, model_)),
      allowance_(allowance_for_copies(model_, runtime)),
      discount_(discount),
      minimize_(minimize),
      sweeps_in_place_(InPlaceSweeps::suit(runtime, model_)) {
  settle_tiles();
  for (Tile& tile : model_.tiles) {
    if (minimize && sweeps_in_place_ && tile.reward.storage().use_count() == 1) {
      // No other model shares these costs.
      const auto negate = [](std::span<double> costs) {
        for (double& cost : costs) cost = -cost;
      };
      submit_on_host(runtime, negate, update(tile.reward));
    } else if (minimize) {
      const auto costs = std::exchange(tile.reward, runtime.allocate<double>(tile.reward.size()));
      runtime.submit(dense::vector_scale, write(tile.reward), -1.0, read(costs));
    }
    rewards_.push_back(tile.reward);
  }
  pin_tiles();
}

void Bellman::settle_tiles() {
  homes_ = give_homes(runtime_, model_);
  parts_.assign(model_.tiles.size(), std::nullopt);
}

void Bellman::pin_tiles() {
  if (sweeps_in_place_)
    in_place_ = std::make_unique<InPlaceSweeps>(runtime_, model_, rewards_, *plan_, discount_, allowance_);
}

Policy Bellman::make_policy() const {
  if (!in_place_) return Policy(TiledVector<std::int32_t>(runtime_, tiling()));
  return {runtime_, tiling(), resident_buffer<std::int32_t>(runtime_, tiling().share().size())};
}

void Bellman::fill(GatheredVector& vector, double value) {
  if (in_place_) return in_place_->apply(dense::vector_fill, vector, value);
  for (const auto& tile : vector.tiles_to_write().tiles())
    runtime_.submit(dense::vector_fill, write(tile), value);
}

void Bellman::shift(GatheredVector& vector, double amount) {
  if (in_place_) return in_place_->apply(dense::vector_shift, vector, amount);
  for (const auto& tile : vector.tiles_to_write().tiles())
    runtime_.submit(dense::vector_shift, update(tile), amount);
}

std::size_t Bellman::tile_at(std::size_t position) const {
  return backwards_ ? model_.tiles.size() - 1 - position : position;
}

void Bellman::refresh(Copies& copies, bool only_policy, const TiledVector<std::int32_t>& policy) {
  if (copies.is_current || !copies.are_due(1)) return;
  const bool is_first_time = copies.tiles.empty();
  copies.tiles.resize(model_.tiles.size());
  for (std::size_t i = 0; i < model_.tiles.size(); ++i) {
    const Tile& tile = model_.tiles[i];
    if (is_first_time && allowance_ > 0 && gains_from_slices(tile, only_policy)) {
      copies.tiles[i] = SlicedRows::allocate(runtime_, tile, only_policy, allowance_);
      if (copies.tiles[i]) homes_.settle(copies.tiles[i]->probability, static_cast<std::int64_t>(i));
    }
    if (copies.tiles[i]) copies.tiles[i]->pack(runtime_, tile, rewards_[i], policy[i]);
  }
  copies.is_current = true;
}

void Bellman::back_up_dense(std::size_t tile, const Buffer<double>& y, const Buffer<std::int32_t>& policy,
                            const Buffer<double>& x) {
  const Buffer<double>& probability = model_.tiles[tile].probability;
  const auto submit = [&](const Buffer<double>& values, const Buffer<std::int32_t>& actions,
                          std::int32_t part_actions, double bonus) {
    runtime_.submit(dense_backup, write(values), write(actions), read(probability), read(rewards_[tile]),
                    read(x), static_cast<std::int32_t>(model_.states()), model_.dense_actions,
                    static_cast<std::int32_t>(y.size()), part_actions, discount_, bonus);
  };
  const bool is_on_gpu = stays_on_gpu(probability);
  std::optional<DenseParts>& parts = parts_[tile];
  if (is_on_gpu && !parts) {
    parts = DenseParts::allocate(runtime_, y.size(), model_.dense_actions, model_.states());
    if (parts) homes_.settle(parts->values, static_cast<std::int64_t>(tile));
  }
  if (!is_on_gpu || !parts) return submit(y, policy, model_.dense_actions, bonus_);
  // Adding -0 changes no number, not even a zero.
  submit(parts->values, parts->policy, parts->actions, -0.0);
  parts->choose(runtime_, y, policy, bonus_);
}

std::int64_t Bellman::sweeps_at_once(double seconds) const {
  return in_place_ ? in_place_->sweeps_at_once(seconds) : 1;
}

std::optional<Change> Bellman::measured_change() const {
  return in_place_ ? in_place_->measured_change() : std::nullopt;
}

void Bellman::sweep(const Sweeps& sweeps, GatheredVector& x, GatheredVector& y, const Policy& policy) {
  if (in_place_) {
    const bool may_copy = (sweeps.only_policy ? policy_rows_ : all_rows_).are_due(sweeps.count);
    return in_place_->sweep(sweeps, x, y, policy, bonus_, may_copy);
  }
  GatheredVector* from = &x;
  GatheredVector* to = &y;
  for (std::int64_t done = 0; done < sweeps.count; ++done, std::swap(from, to)) {
    if (sweeps.only_policy) {
      follow(to->tiles_to_write(), policy, *from, {});
    } else {
      back_up_by_tile(to->tiles_to_write(), policy.tiles(), *from);
    }
  }
}

void Bellman::back_up_by_tile(const TiledVector<double>& y, const TiledVector<std::int32_t>& policy,
                              GatheredVector& x) {
  refresh(all_rows_, false, policy);
  policy_rows_.is_current = false;
  const Buffer<double>& values = x.gathered();
  for (std::size_t position = 0; position < model_.tiles.size(); ++position) {
    const std::size_t i = tile_at(position);
    const Tile& tile = model_.tiles[i];
    if (model_.dense_actions > 0) {
      back_up_dense(i, y[i], policy[i], values);
    } else if (const SlicedRows* rows = all_rows_.of(i)) {
      runtime_.submit(sliced_backup.over(rows->slices()), write(y[i]), write(policy[i]),
                      read(rows->first_reward), read(rows->first_entry), read(rows->successor),
                      read(rows->probability), read(rows->reward), read(values), rows->states, discount_,
                      bonus_);
    } else {
      runtime_.submit(sparse_backup.over(tile.groups.size() - 1), write(y[i]), write(policy[i]),
                      read(tile.groups), read(tile.first_choice), read(tile.first_transition),
                      read(tile.successor), read(tile.probability), read(rewards_[i]), read(values),
                      discount_, bonus_);
    }
  }
  backwards_ = !backwards_;
}

void Bellman::follow(const TiledVector<double>& y, const Policy& policy, GatheredVector& x, Step step) {
  if (in_place_) return in_place_->follow(y, policy, x, step, bonus_, policy_rows_.are_due(1));
  const TiledVector<std::int32_t>& choices = policy.tiles();
  refresh(policy_rows_, true, choices);
  const Buffer<double>& values = x.gathered();
  const auto states = static_cast<std::int32_t>(model_.states());
  const double scale = step.scale * discount_;
  for (std::size_t position = 0; position < model_.tiles.size(); ++position) {
    const std::size_t i = tile_at(position);
    const Tile& tile = model_.tiles[i];
    const std::int32_t own = plan_->position_of_tile(i);
    if (model_.dense_actions > 0) {
      runtime_.submit(dense_follow, write(y[i]), read(choices[i]), read(tile.probability), read(rewards_[i]),
                      read(values), states, model_.dense_actions, own, step.keep, scale, step.earn, bonus_);
    } else if (const SlicedRows* rows = policy_rows_.of(i)) {
      runtime_.submit(sliced_follow.over(rows->slices()), write(y[i]), read(rows->first_entry),
                      read(rows->successor), read(rows->probability), read(rows->reward), read(values),
                      rows->states, own, step.keep, scale, step.earn, bonus_);
    } else {
      runtime_.submit(sparse_follow.over(tile.policy_groups.size() - 1), write(y[i]), read(choices[i]),
                      read(tile.policy_groups), read(tile.first_choice), read(tile.first_transition),
                      read(tile.successor), read(tile.probability), read(rewards_[i]), read(values),
                      static_cast<std::int32_t>(y[i].size()), own, step.keep, scale, step.earn, bonus_);
    }
  }
  backwards_ = !backwards_;
}

void Bellman::measure_from(GatheredVector& origin, double magnitude) {
  const Buffer<double>& values = origin.gathered();
  in_place_.reset();
  const auto states = static_cast<std::int32_t>(model_.states());
  for (std::size_t i = 0; i < model_.tiles.size(); ++i) {
    const Tile& tile = model_.tiles[i];
    const std::int32_t own = plan_->position_of_tile(i);
    rewards_[i] = runtime_.allocate<double>(tile.reward.size());
    if (model_.dense_actions > 0) {
      runtime_.submit(dense_reshape, write(rewards_[i]), read(tile.probability), read(tile.reward),
                      read(values), states, model_.dense_actions, own, discount_);
    } else {
      runtime_.submit(sparse_reshape.over(tiling().tiles()[i].size()), write(rewards_[i]),
                      read(tile.first_choice), read(tile.first_transition), read(tile.successor),
                      read(tile.probability), read(tile.reward), read(values), own, discount_);
    }
  }
  all_rows_.is_current = policy_rows_.is_current = false;
  has_shaped_rewards_ = true;
  // The error bound of Dot2, for terms that add up to at most 8 times the magnitude.
  const double roundings = (2 * static_cast<double>(model_.summary.longest_row) + 4) * unit_roundoff;
  shaping_error_ = 8 * roundings * roundings * magnitude;
  pin_tiles();
}

Balancer::Load Bellman::load() const {
  // A part of the rows is sent; sparse ones are all renumbered besides.
  const double seconds_per_entry = model_.dense_actions > 0 ? 3e-9 : 8e-9;
  double work = 0;
  for (const Tile& tile : model_.tiles) work += work_of(tile);
  return {work, work * seconds_per_entry};
}

Migration Bellman::plan_migration(std::span<const double> speeds) const {
  std::vector<double> work(model_.tiles.size());
  std::ranges::transform(model_.tiles, work.begin(), work_of);
  return {runtime_, tiling(), work, speeds};
}

void Bellman::migrate(const Migration& migration) {
  in_place_.reset();
  for (Copies* copies : {&all_rows_, &policy_rows_}) *copies = {.sweeps = copies->sweeps};
  allowance_ = allowance_for_copies(model_, runtime_);
  restore_successors(runtime_, model_, *plan_);
  std::vector<Tile> tiles(migration.tiling().tiles().size());
  const auto carry = [&]<class T>(Buffer<T> Tile::*part) {
    std::vector<Buffer<T>> buffers;
    buffers.reserve(model_.tiles.size());
    for (Tile& tile : model_.tiles) buffers.push_back(std::move(tile.*part));
    buffers = migration.carry(buffers);
    for (std::size_t i = 0; i < tiles.size(); ++i) tiles[i].*part = buffers[i];
  };
  for (const auto part : {&Tile::first_choice, &Tile::first_transition, &Tile::successor, &Tile::groups,
                          &Tile::policy_groups}) {
    if (model_.dense_actions == 0) carry(part);
  }
  carry(&Tile::probability);
  carry(&Tile::reward);
  rewards_ = has_shaped_rewards_ ? migration.carry(rewards_) : std::vector<Buffer<double>>();
  for (std::size_t i = rewards_.size(); i < tiles.size(); ++i) rewards_.push_back(tiles[i].reward);
  model_.tiles = std::move(tiles);
  model_.tiling = migration.tiling();
  plan_ = plan_gathering(runtime_, model_);
  settle_tiles();
  sweeps_in_place_ = InPlaceSweeps::suit(runtime_, model_);
  pin_tiles();
}

double Bellman::sum_depth() const {
  const auto length = static_cast<double>(model_.summary.longest_row);
  return model_.dense_actions > 0 ? std::ceil(length / team_lanes) + 5 : length;
}

double Bellman::rounding(double magnitude) const {
  // The rows miss 1 by a little. Without a discount they were divided by their sums, with errors as large as
  // those of the sweep itself.
  const double depth =
      sum_depth() + std::max(model_.summary.row_excess / unit_roundoff, discount_ == 1 ? sum_depth() + 4 : 0);
  // The reward, the bonus, the subtraction of x and the rounding of a shaped reward add at most 8 more.
  return (depth + 8) * unit_roundoff * 1.001 * (magnitude + std::abs(bonus_)) + shaping_error_;
}

ContractionBounds Bellman::given_contraction() const {
  // A row's computed sum is off by at most one rounding per entry.
  const auto slack = static_cast<double>(model_.summary.longest_row + 2) * unit_roundoff;
  return {discount_ * model_.summary.least_row_sum * (1 - slack),
          discount_ * model_.summary.greatest_row_sum * (1 + (slack + unit_roundoff))};
}

ContractionBounds Bellman::contraction() const {
  if (model_.summary.row_correction > 0) return {model_.summary.least_row_sum > 0 ? discount_ : 0, discount_};
  const auto [least, greatest] = given_contraction();
  return {std::min(least, discount_), greatest > 0 ? std::max(greatest, discount_) : 0};
}

Model Bellman::model() const {
  Model model{model_.tiling, model_.dense_actions, model_.tiles, model_.summary};
  restore_successors(runtime_, model, *plan_);
  return model;
}

}  // namespace triga::mdp
