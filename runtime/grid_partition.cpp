#include "runtime/grid_partition.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "runtime/error.hpp"

namespace triga {
namespace {

/// Halos make small tiles costly, so a grid's are this many times as large as a vector's.
constexpr std::int64_t tile_growth = 4;
/// A cut across the rows breaks up vector loops, so it counts as this many others.
constexpr std::int64_t row_cut_cost = 4;

std::int64_t divide_up(std::int64_t size, std::int64_t parts) {
  return (size + parts - 1) / parts;
}

IndexRange part_of(IndexRange whole, std::int64_t part, std::int64_t parts) {
  const auto start = [&](std::int64_t of) {
    return whole.begin + whole.size() / parts * of + std::min(of, whole.size() % parts);
  };
  return {start(part), start(part + 1)};
}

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

}  // namespace

GridPartition::GridPartition(Runtime& runtime, const GridShape& shape, const TileHints& hints)
    : shape_(shape) {
  const Index3& cells = shape.cells;
  if (shape.dimensions < 1 || shape.dimensions > 3 || std::ranges::min(cells) < 1 ||
      std::any_of(cells.begin() + shape.dimensions, cells.end(), [](auto size) { return size != 1; })) {
    throw Error(fmt::format("a grid of {} dimensions cannot have {} x {} x {} cells", shape.dimensions,
                            cells[0], cells[1], cells[2]));
  }
  if (hints.bytes_per_cell < 1 || std::ranges::min(hints.longest) < 1)
    throw Error("tile hints must be positive");
  const int row_axis = shape.dimensions - 1;
  std::array may_cut{true, true, true};
  may_cut[row_axis] = !hints.whole_rows;
  rank_counts_ = arrange_ranks(cells, runtime.ranks().count(), may_cut);

  const Box largest_share = share_of(0);
  const auto tile_bytes = runtime.tile_bytes(tile_growth * largest_share.size() * hints.bytes_per_cell);
  const auto most_cells = std::ranges::min(runtime.ranks().from_each(tile_bytes)) / hints.bytes_per_cell;
  const Index3 counts = count_tiles(largest_share.shape(), most_cells, hints, row_axis);
  for (int axis = 0; axis < 3; ++axis) {
    for (int share = 0; share < rank_counts_[axis]; ++share) {
      const IndexRange range = part_of({0, cells[axis]}, share, rank_counts_[axis]);
      const std::int64_t tiles = std::min(counts[axis], range.size());
      for (std::int64_t tile = 0; tile < tiles; ++tile) {
        cuts_[axis].push_back(part_of(range, tile, tiles));
        shares_[axis].push_back(share);
      }
    }
  }
}

Box GridPartition::share_of(int rank) const {
  if (rank >= rank_counts_[0] * rank_counts_[1]) return {};
  Box share = Box::of(shape_.cells);
  share[0] = part_of(share[0], rank / rank_counts_[1], rank_counts_[0]);
  share[1] = part_of(share[1], rank % rank_counts_[1], rank_counts_[1]);
  return share;
}

Index3 GridPartition::largest_tile() const {
  return cells_of({0, 0, 0}).shape();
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
