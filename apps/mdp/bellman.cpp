#include "apps/mdp/bellman.hpp"

#include <algorithm>
#include <cmath>

#include "codelets/dense/vector.hpp"
#include "codelets/mdp/dense_sweep.hpp"
#include "codelets/mdp/reshape.hpp"
#include "codelets/mdp/sparse_sweep.hpp"

namespace triga::mdp {
namespace {

/// Plans to gather only the values that this rank's rows read, and renumbers their successors to match.
std::shared_ptr<const GatherPlan> plan_gathering(Runtime& runtime, Model& model) {
  if (model.dense_actions > 0 || runtime.ranks().count() == 1)
    return std::make_shared<GatherPlan>(runtime, model.tiling);
  std::vector<bool> needed(static_cast<std::size_t>(model.states()));
  for (const Tile& tile : model.tiles) {
    for (const std::int32_t successor : HostView(read(tile.successor)))
      needed[static_cast<std::size_t>(successor)] = true;
  }
  auto plan = std::make_shared<GatherPlan>(runtime, model.tiling, std::move(needed));
  if (plan->size() == model.states()) return plan;

  const auto positions = plan->positions();
  for (Tile& tile : model.tiles) {
    const auto global = std::exchange(tile.successor, runtime.allocate<std::int32_t>(tile.successor.size()));
    std::ranges::transform(HostView(read(global)), HostView(write(tile.successor)).begin(),
                           [&](std::int32_t state) { return positions[static_cast<std::size_t>(state)]; });
  }
  return plan;
}

}  // namespace

Bellman::Bellman(Runtime& runtime, Model model, double discount, bool minimize)
    : runtime_(runtime),
      model_(std::move(model)),
      plan_(plan_gathering(runtime, model_)),
      discount_(discount) {
  for (Tile& tile : model_.tiles) {
    if (minimize) {
      const auto costs = std::exchange(tile.reward, runtime.allocate<double>(tile.reward.size()));
      runtime.submit(dense::vector_scale, write(tile.reward), -1.0, read(costs));
    }
    rewards_.push_back(tile.reward);
  }
}

std::size_t Bellman::tile_at(std::size_t position) const {
  return backwards_ ? model_.tiles.size() - 1 - position : position;
}

void Bellman::backup(const TiledVector<double>& y, const Policy& policy, GatheredVector& x) {
  const Buffer<double>& values = x.gathered();
  const auto states = static_cast<std::int32_t>(model_.states());
  for (std::size_t position = 0; position < model_.tiles.size(); ++position) {
    const std::size_t i = tile_at(position);
    const Tile& tile = model_.tiles[i];
    if (model_.dense_actions > 0) {
      runtime_.submit(dense_backup, write(y[i]), write(policy[i]), read(tile.probability), read(rewards_[i]),
                      read(values), states, model_.dense_actions, discount_, bonus_);
    } else {
      runtime_.submit(sparse_backup, write(y[i]), write(policy[i]), read(tile.first_choice),
                      read(tile.first_transition), read(tile.successor), read(tile.probability),
                      read(rewards_[i]), read(values), discount_, bonus_);
    }
  }
  backwards_ = !backwards_;
}

void Bellman::follow(const TiledVector<double>& y, const Policy& policy, GatheredVector& x, Step step) {
  const Buffer<double>& values = x.gathered();
  const auto states = static_cast<std::int32_t>(model_.states());
  const double scale = step.scale * discount_;
  for (std::size_t position = 0; position < model_.tiles.size(); ++position) {
    const std::size_t i = tile_at(position);
    const Tile& tile = model_.tiles[i];
    const std::int32_t own = plan_->position_of_tile(i);
    if (model_.dense_actions > 0) {
      runtime_.submit(dense_follow, write(y[i]), read(policy[i]), read(tile.probability), read(rewards_[i]),
                      read(values), states, model_.dense_actions, own, step.keep, scale, step.earn, bonus_);
    } else {
      runtime_.submit(sparse_follow, write(y[i]), read(policy[i]), read(tile.first_choice),
                      read(tile.first_transition), read(tile.successor), read(tile.probability),
                      read(rewards_[i]), read(values), own, step.keep, scale, step.earn, bonus_);
    }
  }
  backwards_ = !backwards_;
}

void Bellman::measure_from(GatheredVector& origin, double magnitude) {
  const Buffer<double>& values = origin.gathered();
  const auto states = static_cast<std::int32_t>(model_.states());
  // Without a discount, a row that misses 1 by a rounding would leak that much on each of very many steps.
  const bool exact_rows = discount_ == 1;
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
                      read(tile.probability), read(tile.reward), read(values), own, discount_, exact_rows);
    }
  }
  // The error bound of Dot2, for terms that add up to at most 8 times the magnitude.
  const double roundings = (2 * static_cast<double>(model_.summary.longest_row) + 4) * unit_roundoff;
  shaping_error_ = 8 * roundings * roundings * magnitude;
}

double Bellman::sum_depth() const {
  const auto length = static_cast<double>(model_.summary.longest_row);
  return model_.dense_actions > 0 ? std::ceil(length / team_lanes) + 5 : length;
}

double Bellman::rounding(double magnitude) const {
  // Without a discount the rows were divided by their sums, with errors as large as those of the sweep
  // itself.
  const double depth = discount_ == 1 ? 2 * sum_depth() + 4 : sum_depth();
  // The reward, the bonus, the subtraction of x and the rounding of a shaped reward add at most 8 more.
  return (depth + 8) * unit_roundoff * 1.001 * (magnitude + std::abs(bonus_)) + shaping_error_;
}

// A row's computed sum is off by at most one rounding per entry.

double Bellman::least_persistence() const {
  const auto slack = static_cast<double>(model_.summary.longest_row + 2) * unit_roundoff;
  return discount_ * model_.summary.least_row_sum * (1 - slack);
}

double Bellman::greatest_persistence() const {
  const auto slack = static_cast<double>(model_.summary.longest_row + 3) * unit_roundoff;
  return discount_ * model_.summary.greatest_row_sum * (1 + slack);
}

}  // namespace triga::mdp
