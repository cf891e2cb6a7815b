// Cuts a list of stages into launches.

#include <algorithm>
#include <bit>
#include <deque>
#include <optional>
#include <tuple>

#include "codelets/stencil/schedule.hpp"
#include "runtime/error.hpp"
#include "runtime/support/log.hpp"
#include "runtime/support/numbers.hpp"

namespace triga::stencil {
namespace {

/// What was found for the latest lists.
template <class Value>
class ListCache {
 public:
  /// A new entry is empty. It lasts until the next call.
  std::optional<Value>& entry(const StageList& list, const BlockLimits& limits) {
    constexpr std::size_t most_kept = 256;
    for (auto& [known, known_limits, value] : kept_) {
      if (known == list && known_limits.shared_bytes == limits.shared_bytes &&
          known_limits.multiprocessors == limits.multiprocessors)
        return value;
    }
    if (kept_.size() == most_kept) kept_.pop_back();
    return std::get<2>(kept_.emplace_front(list, limits, std::nullopt));
  }

 private:
  std::deque<std::tuple<StageList, BlockLimits, std::optional<Value>>> kept_;
};

/// Returns the first stage of each launch, and then the number of stages. A long group passes less through
/// the device's memory, but has smaller patches with wider margins.
std::vector<int> choose_cuts(const Demand& demand, const BlockLimits& limits) {
  constexpr int longest_group = 24;
  const int count = static_cast<int>(demand.list.stages.size());
  // For the stages before each: the least cost, and where their last group then starts.
  std::vector<std::pair<double, int>> best(count + 1, {infinity, 0});
  best[0].first = 0;
  for (int end = 1; end <= count; ++end) {
    for (int first = end - 1; first >= std::max(0, end - longest_group); --first) {
      const Group group(demand, first, end, limits);
      if (!group.fits()) break;
      if (group.is_safe()) best[end] = std::min(best[end], {best[first].first + group.cost(), first});
    }
  }
  if (best[count].first == infinity) throw Error("the device has too little shared memory for a stage");
  std::vector<int> cuts{count};
  while (cuts.back() > 0) cuts.push_back(best[cuts.back()].second);
  std::ranges::reverse(cuts);
  log::debug("cut {} stages into {} launches", count, cuts.size() - 1);
  return cuts;
}

/// The list without the solver's numbers, and with its boxes' sizes rounded down to powers of two.
StageList outline_of(StageList list) {
  const auto round = [](Box& box) {
    for (IndexRange& range : box.along) {
      const auto size = static_cast<std::uint64_t>(std::max<std::int64_t>(range.end - range.begin, 0));
      range = {0, static_cast<std::int64_t>(std::bit_floor(size))};
    }
  };
  for (Stage& stage : list.stages) {
    stage.numbers = {};
    round(stage.cells);
  }
  for (Field& field : list.fields) round(field.written);
  return list;
}

/// Choosing takes milliseconds, in which the device is idle. So lists that differ only in a tile's place, or
/// a little in a box, share their cuts wherever those are sound.
const std::vector<int>& cuts_for(const Demand& demand, const BlockLimits& limits) {
  thread_local ListCache<std::vector<int>> cache;
  auto& cuts = cache.entry(outline_of(demand.list), limits);
  const auto is_unsound = [&](int first, int end) {
    const Group group(demand, first, end, limits);
    return !group.fits() || !group.is_safe();
  };
  if (!cuts || std::ranges::adjacent_find(*cuts, is_unsound) != cuts->end())
    cuts = choose_cuts(demand, limits);
  return *cuts;
}

FusedStages fuse_anew(const StageList& list, const BlockLimits& limits) {
  const Demand demand(list);
  // For each component of the scratch buffer, the last stage that needs it.
  std::vector<int> busy_until;
  const auto occupy = [&](int first, int components, int stage) {
    busy_until.resize(std::max<std::size_t>(busy_until.size(), first + components), -1);
    std::fill_n(busy_until.begin() + first, components, stage);
  };
  for (const Field& field : list.fields) {
    if (field.buffer == scratch_buffer)
      occupy(field.first_component, field.components, static_cast<int>(list.stages.size()));
  }

  FusedStages fused;
  std::map<int, int> places;
  const std::vector<int>& cuts = cuts_for(demand, limits);
  for (std::size_t index = 0; index + 1 < cuts.size(); ++index) {
    const Group group(demand, cuts[index], cuts[index + 1], limits);
    for (const int field : group.passed_on()) {
      const int components = list.fields[field].components;
      const auto vacant = std::ranges::search_n(busy_until, components, cuts[index], std::less());
      places[field] = static_cast<int>(vacant.begin() - busy_until.begin());
      occupy(places[field], components, demand.readers[field].back().first);
    }
    if (FusedLaunch launch = group.launch(places); launch.blocks > 0)
      fused.launches.push_back(std::move(launch));
  }
  fused.scratch_bytes = busy_until.size() * list.tile_size * list.element_bytes;
  return fused;
}

}  // namespace

const FusedStages& fuse(const StageList& list, const BlockLimits& limits) {
  thread_local ListCache<FusedStages> cache;
  auto& fused = cache.entry(list, limits);
  if (!fused) fused = fuse_anew(list, limits);
  return *fused;
}

}  // namespace triga::stencil
