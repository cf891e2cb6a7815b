#include "runtime/grid_partition.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/balance/tile_size.hpp"
#include "runtime/engine/core_task.hpp"
#include "runtime/error.hpp"
#include "runtime/grid/slabs.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/partition.hpp"

namespace triga {
namespace {

/// Halos make small tiles costly, so a grid's are this many times as large as a vector's.
constexpr double tile_growth = 4;
/// A cut across the rows breaks up vector loops, so it counts as this many others.
constexpr std::int64_t row_cut_cost = 4;
/// What cores must add to GPUs. Tiles that suit them too cost the GPUs launches and halos, most of all if
/// they are equal, or cut across in 3D.
constexpr double least_gain_by_slabs = 1.12;
constexpr double least_gain_by_small_tiles = 1.5;
/// In cells, on average.
constexpr std::int64_t thinnest_slab = 8;

/// The grid of ranks that leaves the fewest of them idle, and then has the shortest borders.
Index3 arrange_ranks(const Index3& cells, int ranks, const std::array<bool, 3>& may_cut) {
  Index3 best{1, 1, 1};
  std::pair<std::int64_t, std::int64_t> least_cost{0, 0};
  for (std::int64_t first = ranks; first >= 1; --first) {
    const Index3 counts{may_cut[0] ? std::min(first, cells[0]) : 1,
                        may_cut[1] ? std::min(ranks / first, cells[1]) : 1, 1};
    const std::pair cost{-counts[0] * counts[1], (counts[0] - 1) * cells[1] + (counts[1] - 1) * cells[0]};
    if (cost < least_cost) std::tie(least_cost, best) = std::pair(cost, counts);
  }
  return best;
}

Index3 count_tiles(const Index3& share, std::int64_t most_cells, const TileHints& hints, int row_axis) {
  Index3 counts{};
  for (int axis = 0; axis < 3; ++axis) {
    counts[axis] = hints.whole_rows && axis == row_axis ? 1 : divide_up(share[axis], hints.longest[axis]);
  }
  const auto length = [&](int axis) { return divide_up(share[axis], counts[axis]); };
  const auto gain = [&](int axis) {
    if (length(axis) == 1 || (hints.whole_rows && axis == row_axis)) return std::int64_t{0};
    return length(axis) * (axis == row_axis ? 1 : row_cut_cost);
  };
  while (length(0) * length(1) * length(2) > most_cells) {
    const int axis = std::ranges::max({0, 1, 2}, {}, gain);
    if (gain(axis) == 0) break;
    ++counts[axis];
  }
  return counts;
}

/// Collective. How many tiles a share has along each axis if GPUs do all the work. They have no use for tiles
/// that fit a cache, and each further tile costs launches.
std::optional<Index3> counts_for_gpus(Runtime& runtime, const GridShape& shape, const TileHints& hints,
                                      const Index3& share, double least_gain) {
  const auto tiles = runtime.ranks().from_each(count_tiles_for_gpus(
      runtime, {.bytes = Box::of(share).size() * hints.bytes_per_cell, .task = typical_task(shape, hints)},
      least_gain));
  if (std::ranges::min(tiles) == 0) return std::nullopt;
  const std::int64_t count = std::ranges::max(tiles);
  // Only the outermost of a GPU's slabs wait for another GPU.
  if (count == 1 || share[0] >= count * thinnest_slab) return Index3{count, 1, 1};
  return count_tiles(share, divide_up(Box::of(share).size(), count), {.whole_rows = hints.whole_rows},
                     shape.dimensions - 1);
}

/// The cells that the busiest of `workers` goes through in a round, with those that its tiles compute twice.
double busiest_load(const Index3& share, const Index3& counts, std::int64_t workers, std::int64_t rim,
                    int row_axis) {
  auto cells = static_cast<double>(divide_up(Box::of(counts).size(), workers));
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t extra = counts[axis] == 1 ? 0 : rim * (axis == row_axis ? row_cut_cost : 1);
    cells *= static_cast<double>(divide_up(share[axis], counts[axis]) + extra);
  }
  return cells;
}

/// Tiles that are no larger than `usual` ones, if those would leave like workers waiting for the last.
Index3 level_counts(const Index3& share, const Index3& usual, std::int64_t workers, const TileHints& hints,
                    int row_axis) {
  constexpr std::int64_t smallest_tile = 256 * kibibyte;
  constexpr double least_gain = 1.1;
  const std::int64_t rim = hints.slabs ? hints.slabs->rim : 2;
  const std::int64_t fewest = Box::of(usual).size();
  const std::int64_t wanted = std::min(divide_up(fewest, workers) * workers,
                                       Box::of(share).size() * hints.bytes_per_cell / smallest_tile);
  const Index3 least = count_tiles(share, Box::of(share).size(), hints, row_axis);
  Index3 best = usual;
  double least_load = busiest_load(share, usual, workers, rim, row_axis) / least_gain;
  for (std::int64_t columns = least[2]; columns <= std::min(wanted, share[2]); ++columns) {
    for (std::int64_t rows = least[1]; rows <= std::min(wanted / columns, share[1]); ++rows) {
      const Index3 counts{std::min(wanted / columns / rows, share[0]), rows, columns};
      if (counts[0] < least[0] || Box::of(counts).size() < fewest ||
          (hints.whole_rows && counts[row_axis] > 1))
        continue;
      if (const double load = busiest_load(share, counts, workers, rim, row_axis); load < least_load)
        std::tie(least_load, best) = std::pair(load, counts);
    }
  }
  return best;
}

/// Collective. How many equal tiles a share has along each axis.
Index3 choose_counts(Runtime& runtime, const GridShape& shape, const TileHints& hints, const Index3& share) {
  const std::int64_t bytes = Box::of(share).size() * hints.bytes_per_cell;
  const auto counts_at = [&](double coarseness) {
    const auto tile_bytes = runtime.ranks().from_each(choose_tile_bytes(
        runtime, {.bytes = bytes, .task = typical_task(shape, hints), .coarseness = coarseness}));
    return count_tiles(share, std::ranges::min(tile_bytes) / hints.bytes_per_cell, hints,
                       shape.dimensions - 1);
  };
  const Index3 usual = counts_at(tile_growth);
  const Resources resources = resources_of(runtime);
  const int workers = std::ranges::max(runtime.ranks().from_each(resources.workers));
  for (Index3 few = hints.wants_few_tiles ? counts_at(infinity) : usual;
       Box::of(few).size() < Box::of(usual).size(); ++few[0]) {
    if (Box::of(few).size() % workers == 0) return few;
  }
  if (runtime.ranks().any(resources.tile_bytes || worker_mix(runtime).accelerators > 0)) return usual;
  return level_counts(share, usual, workers, hints, shape.dimensions - 1);
}

/// The shares along one axis of a grid of ranks, each by the speed of all the ranks that have it.
std::vector<IndexRange> share_axis(int axis, std::int64_t cells, const Index3& rank_counts,
                                   std::span<const double> speeds) {
  std::vector<double> weights(static_cast<std::size_t>(rank_counts[axis]));
  for_each_cell(Box::of(rank_counts),
                [&](Index3 at) { weights[at[axis]] += speeds[at[0] * rank_counts[1] + at[1]]; });
  return split_by_weight({0, cells}, weights);
}

Index3 longest_of(const std::array<std::vector<IndexRange>, 3>& ranges) {
  const auto longest = [&](int axis) { return std::ranges::max(ranges[axis], {}, &IndexRange::size).size(); };
  return {longest(0), longest(1), longest(2)};
}

}  // namespace

TypicalTask typical_task(const GridShape& shape, const TileHints& hints) {
  const auto bytes_per_cell = static_cast<double>(std::max<std::int64_t>(1, hints.bytes_per_cell));
  // Cells along an edge that a halo adds, in work and in copies.
  constexpr double rim = 8;
  const auto growth = [bytes_per_cell, dimensions = shape.dimensions](double bytes) {
    return std::pow(1 + rim / std::pow(bytes / bytes_per_cell, 1.0 / dimensions), dimensions);
  };
  return {hints.codelet, hints.items_per_cell / bytes_per_cell, growth};
}

GridPartition::GridPartition(Runtime& runtime, const GridShape& shape, const TileHints& hints)
    : GridPartition(runtime, shape, hints, modelled_speeds(runtime, typical_task(shape, hints))) {}

GridPartition::GridPartition(Runtime& runtime, const GridShape& shape, const TileHints& hints,
                             std::span<const double> speeds)
    : shape_(shape), hints_(hints) {
  const Index3& cells = shape.cells;
  if (shape.dimensions < 1 || shape.dimensions > 3 || std::ranges::min(cells) < 1 ||
      std::any_of(cells.begin() + shape.dimensions, cells.end(), [](auto size) { return size != 1; })) {
    throw Error(fmt::format("a grid of {} dimensions cannot have {} x {} x {} cells", shape.dimensions,
                            cells[0], cells[1], cells[2]));
  }
  if (hints.bytes_per_cell < 1 || std::ranges::min(hints.tiles_per_share.value_or(hints.longest)) < 1)
    throw Error("tile hints must be positive");
  if (std::ssize(speeds) != runtime.ranks().count() ||
      !std::ranges::all_of(speeds, [](double speed) { return speed > 0 && std::isfinite(speed); }))
    throw Error("each rank needs a positive speed");
  const int row_axis = shape.dimensions - 1;
  std::array may_cut{true, true, true};
  may_cut[row_axis] = !hints.whole_rows;
  // Only slabs can follow any speeds: in a grid of ranks, neighbours have the same width.
  const bool are_alike = std::ranges::min(speeds) == std::ranges::max(speeds);
  if (!are_alike && may_cut[0] && cells[0] >= thinnest_slab * std::ssize(speeds)) may_cut[1] = false;
  rank_counts_ = arrange_ranks(cells, runtime.ranks().count(), may_cut);
  for (int axis = 0; axis < 3; ++axis)
    share_ranges_[axis] = share_axis(axis, cells[axis], rank_counts_, speeds);

  const Box largest_share = Box::of(longest_of(share_ranges_));
  const Index3 across = count_tiles({1, largest_share[1].size(), largest_share[2].size()},
                                    largest_share.size(), hints, row_axis);
  const bool has_small_slabs = shape.dimensions == 3 && Box::of(across).size() > 1;
  const auto for_gpus_unless = [&](double least_gain) {
    return hints.tiles_per_share && !hints.slabs
               ? std::nullopt
               : counts_for_gpus(runtime, shape, hints, largest_share.shape(), least_gain);
  };
  std::optional<Index3> for_gpus =
      for_gpus_unless(has_small_slabs ? least_gain_by_small_tiles : least_gain_by_slabs);
  Index3 counts = hints.tiles_per_share.value_or(choose_counts(runtime, shape, hints, largest_share.shape()));
  const std::vector<double> slabs =
      shape.dimensions > 1 && !for_gpus
          ? detail::choose_slabs(runtime, hints, largest_share.shape(), counts, across)
          : std::vector<double>();
  if (!for_gpus && slabs.empty()) for_gpus = for_gpus_unless(least_gain_by_small_tiles);
  is_for_gpus_ = for_gpus.has_value();
  if (for_gpus) counts = *for_gpus;
  if (!slabs.empty()) counts = {std::ssize(slabs), across[1], across[2]};
  for (int axis = 0; axis < 3; ++axis) {
    for (int share = 0; share < rank_counts_[axis]; ++share) {
      const IndexRange range = share_ranges_[axis][share];
      const auto tiles = static_cast<std::size_t>(std::min(counts[axis], range.size()));
      const bool by_slabs = axis == 0 && tiles == slabs.size();
      for (const IndexRange cut : split_by_weight(range, by_slabs ? slabs : std::vector(tiles, 1.0))) {
        cuts_[axis].push_back(cut);
        shares_[axis].push_back(share);
      }
    }
  }
}

Box GridPartition::share_of(int rank) const {
  if (rank >= rank_counts_[0] * rank_counts_[1]) return {};
  return {{share_ranges_[0][rank / rank_counts_[1]], share_ranges_[1][rank % rank_counts_[1]],
           share_ranges_[2][0]}};
}

Index3 GridPartition::largest_tile() const {
  return longest_of(cuts_);
}

Box GridPartition::cells_of(Index3 place) const {
  return {{cuts_[0][place[0]], cuts_[1][place[1]], cuts_[2][place[2]]}};
}

int GridPartition::owner_of(Index3 place) const {
  return shares_[0][place[0]] * static_cast<int>(rank_counts_[1]) + shares_[1][place[1]];
}

Box GridPartition::places_in(const Box& share) const {
  Box places;
  for (int axis = 0; axis < 3; ++axis) {
    const auto place_at = [&](std::int64_t cell) {
      return std::ranges::lower_bound(cuts_[axis], cell, {}, &IndexRange::begin) - cuts_[axis].begin();
    };
    places[axis] = {place_at(share[axis].begin), place_at(share[axis].end)};
  }
  return places;
}

}  // namespace triga
