#include "apps/mdp/iteration/pinned_tile.hpp"

#include <algorithm>

#include "codelets/mdp/sliced_sweep.hpp"
#include "codelets/mdp/sparse_sweep.hpp"
#include "runtime/vectors/phases.hpp"

namespace triga::mdp {
namespace {

template <class T>
const T* data_of(const HostView<T, Access::read>& view) {
  return view.span().data();
}

}  // namespace

PinnedTile::PinnedTile(const Tile& tile, const Buffer<double>& reward, IndexRange states,
                       std::int32_t position)
    : first_choice_(read(tile.first_choice)),
      first_transition_(read(tile.first_transition)),
      successor_(read(tile.successor)),
      probability_(read(tile.probability)),
      reward_(read(reward)),
      states_(states),
      position_(position),
      has_short_rows_(gains_from_slices(tile, false)) {}

void PinnedTile::plan_copies() {
  for (const bool only_policy : {false, true}) {
    if (only_policy || has_short_rows_)
      copy(only_policy).slices =
          Slices::of(first_choice_.span(), first_transition_.span(), only_policy, false);
  }
}

void PinnedTile::measure_reach(std::int64_t limit) {
  const std::int32_t* successor = data_of(successor_);
  for (std::int64_t first = 0; first < states_.size() && reach_ <= limit; first += team_lanes) {
    const auto own = static_cast<std::int32_t>(position_ + first);
    const std::int32_t end = first_transition_[first_choice_[std::min(first + team_lanes, states_.size())]];
    std::int32_t least = own;
    std::int32_t greatest = own;
    for (std::int32_t transition = first_transition_[first_choice_[first]]; transition < end; ++transition) {
      least = std::min(least, successor[transition]);
      greatest = std::max(greatest, successor[transition]);
    }
    const std::int64_t slices =
        std::max(divide_up(own - least, team_lanes), std::int64_t{greatest - own} / team_lanes);
    reach_ = std::max(reach_, slices * team_lanes);
  }
}

std::int64_t PinnedTile::bytes_before(std::int64_t state) const {
  const std::int64_t states = state - states_.begin;
  const std::int64_t choices = first_choice_[states];
  return 24 * states + 12 * (choices + first_transition_[choices]);
}

void PinnedTile::pack(bool only_policy, const std::int32_t* policy) const {
  const Copy& to = copy(only_policy);
  if (!to.slices || to.probability == nullptr) return;
  const std::vector<std::int32_t>& first_entry = to.slices->first_entry;
  const std::int64_t slices = std::ssize(first_entry) - 1;
  const auto states = static_cast<std::int32_t>(states_.size());
  for (std::int32_t slice = 0; slice < slices; ++slice) {
    const std::int32_t first = slice * team_lanes;
    run_here(sliced_pack.over(1), to.successor, to.probability, to.probability + to.slices->entries(),
             &to.slices->first_reward[slice], &first_entry[slice], policy + states_.begin + first,
             data_of(first_choice_) + first, data_of(first_transition_), data_of(successor_),
             data_of(probability_), data_of(reward_), states - first, only_policy ? 1 : 0);
    // Padding reads state 0, which another task may be writing.
    const std::int32_t near = position_ + first;
    const std::int32_t end = first_entry[slice + 1];
    for (std::int32_t entry = first_entry[slice]; entry < end; ++entry)
      to.successor[entry] = to.probability[entry] == 0 ? near : to.successor[entry];
  }
}

void PinnedTile::sweep_copy(const Pass& pass, const Slices& slices, std::int32_t first, std::int32_t count,
                            double* y) const {
  const Copy& rows = copy(pass.only_policy);
  const std::int32_t slice = first / team_lanes;
  const std::int64_t items = divide_up(count, team_lanes);
  const double* reward = rows.probability + slices.entries();
  if (pass.only_policy) {
    run_here(sliced_follow.over(items), y, &slices.first_entry[slice], rows.successor, rows.probability,
             reward + first, pass.x, count, position_ + first, pass.step.keep,
             pass.step.scale * pass.discount, pass.step.earn, pass.bonus);
  } else {
    run_here(sliced_backup.over(items), y, pass.policy + states_.begin + first, &slices.first_reward[slice],
             &slices.first_entry[slice], rows.successor, rows.probability, reward, pass.x, count,
             pass.discount, pass.bonus);
  }
}

void PinnedTile::sweep(const Pass& pass, IndexRange part, double* y) const {
  const auto first = static_cast<std::int32_t>(part.begin - states_.begin);
  const auto count = static_cast<std::int32_t>(part.size());
  if (const Copy& rows = copy(pass.only_policy); pass.uses_copy && rows.slices && rows.probability != nullptr)
    return sweep_copy(pass, *rows.slices, first, count, y);

  std::int32_t* policy = pass.policy + part.begin;
  const std::int32_t* first_choice = data_of(first_choice_) + first;
  const auto to_the_end = static_cast<std::int32_t>(states_.end - part.begin);
  // Only a group that ends well within the tile may look ahead.
  const std::array groups{0, std::clamp(to_the_end - team_lanes, 0, count), count};
  if (pass.only_policy) {
    run_here(sparse_follow.over(2), y, policy, groups.data(), first_choice, data_of(first_transition_),
             data_of(successor_), data_of(probability_), data_of(reward_), pass.x, to_the_end,
             position_ + first, pass.step.keep, pass.step.scale * pass.discount, pass.step.earn, pass.bonus);
  } else {
    run_here(sparse_backup.over(2), y, policy, groups.data(), first_choice, data_of(first_transition_),
             data_of(successor_), data_of(probability_), data_of(reward_), pass.x, pass.discount, pass.bonus);
  }
}

}  // namespace triga::mdp
