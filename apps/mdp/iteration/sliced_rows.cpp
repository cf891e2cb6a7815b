#include "apps/mdp/iteration/sliced_rows.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "codelets/mdp/sliced_sweep.hpp"
#include "runtime/engine/core_task.hpp"

namespace triga::mdp {
namespace {

/// A padded entry takes about a third of the time of one in a short unpadded row.
constexpr double most_padding = 2;
/// A GPU reads unpadded rows well too, so a copy must not add much traffic, nor leave a lane much to do
/// alone.
constexpr double most_padding_on_gpu = 1.25;
constexpr std::int64_t deepest_slice_on_gpu = 64;

std::int64_t longest_run(std::span<const std::int32_t> offsets, std::int64_t begin, std::int64_t end) {
  std::int32_t length = 0;
  for (std::int64_t i = begin; i < end; ++i) length = std::max(length, offsets[i + 1] - offsets[i]);
  return length;
}

}  // namespace

bool gains_from_slices(const Tile& tile, bool only_policy) {
  constexpr std::int64_t long_row = 6;
  return only_policy || tile.successor.size() < long_row * tile.reward.size();
}

std::optional<Slices> Slices::of(std::span<const std::int32_t> first_choice,
                                 std::span<const std::int32_t> first_transition, bool only_policy,
                                 bool is_on_gpu) {
  const std::int64_t states = std::ssize(first_choice) - 1;
  Slices slices;
  std::int64_t rewards = 0;
  std::int64_t entries = 0;
  for (std::int64_t first = 0; first < states; first += team_lanes) {
    const std::int64_t end = std::min(first + team_lanes, states);
    const std::int64_t rows = team_lanes * (only_policy ? 1 : longest_run(first_choice, first, end));
    rewards += rows;
    entries += rows * longest_run(first_transition, first_choice[first], first_choice[end]);
    if (entries + rewards > std::numeric_limits<std::int32_t>::max()) return std::nullopt;
    if (is_on_gpu && entries - slices.entries() > deepest_slice_on_gpu * team_lanes) return std::nullopt;
    slices.first_reward.push_back(static_cast<std::int32_t>(rewards));
    slices.first_entry.push_back(static_cast<std::int32_t>(entries));
  }
  const std::int64_t choices = first_choice.back();
  const std::int64_t all_items = first_transition.back() + choices;
  const std::int64_t unpadded = only_policy ? all_items * states / choices : all_items;
  const double padding = static_cast<double>(entries + rewards) / static_cast<double>(unpadded);
  if (padding > (is_on_gpu ? most_padding_on_gpu : most_padding)) return std::nullopt;
  return slices;
}

std::optional<SlicedRows> SlicedRows::allocate(Runtime& runtime, const Tile& tile, bool only_policy,
                                               std::int64_t& allowance) {
  const auto slices =
      Slices::of(HostView(read(tile.first_choice)).span(), HostView(read(tile.first_transition)).span(),
                 only_policy, stays_on_gpu(tile.probability));
  if (!slices || slices->bytes() > allowance) return std::nullopt;
  allowance -= slices->bytes();
  return SlicedRows{only_policy,
                    static_cast<std::int32_t>(tile.first_choice.size() - 1),
                    runtime.upload<std::int32_t>(slices->first_reward),
                    runtime.upload<std::int32_t>(slices->first_entry),
                    runtime.allocate<std::int32_t>(slices->entries()),
                    runtime.allocate<double>(slices->entries()),
                    runtime.allocate<double>(slices->rewards())};
}

void SlicedRows::pack(Runtime& runtime, const Tile& tile, const Buffer<double>& rewards,
                      const Buffer<std::int32_t>& policy) const {
  runtime.submit(sliced_pack.over(slices()), write(successor), write(probability), write(reward),
                 read(first_reward), read(first_entry), read(policy), read(tile.first_choice),
                 read(tile.first_transition), read(tile.successor), read(tile.probability), read(rewards),
                 states, only_policy);
}

}  // namespace triga::mdp
