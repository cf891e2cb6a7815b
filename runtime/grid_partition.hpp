#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "runtime/balance.hpp"
#include "runtime/box.hpp"
#include "runtime/runtime.hpp"

namespace triga {

/// What a halo holds beyond the two ends of an axis.
enum class Edge : std::uint8_t {
  periodic,
  /// A copy of the nearest cell of the grid.
  nearest,
  /// Whatever was last put there; at first, zero.
  fixed,
};

struct GridShape {
  int dimensions = 1;
  Index3 cells{1, 1, 1};
  std::array<Edge, 3> edges{};
};

struct TileHints {
  static constexpr std::int64_t any = std::numeric_limits<std::int32_t>::max();

  /// Of all the fields that one task uses.
  std::int64_t bytes_per_cell = 16;
  /// The most cells along each axis, for a kernel that keeps rows or planes in the cache.
  Index3 longest{any, any, any};
  /// Every tile spans the last axis.
  bool whole_rows = false;
  /// The codelet that takes most of the time, and its items for each cell. With it, the performance models
  /// choose the ranks' shares, and the tile size among unlike workers.
  const Codelet* codelet = nullptr;
  double items_per_cell = 1;
  /// How many tiles each share has along each axis, in place of all the above.
  std::optional<Index3> tiles_per_share;

  struct Slabs {
    /// What a cut adds to the work of a tile beside it, in layers of cells.
    std::int64_t rim = 0;
    std::int64_t most_cells = 0;
  };
  /// Lets unlike workers have tiles as thick as they are fast, if the models say that beats equal tiles.
  std::optional<Slabs> slabs;
  /// For wide halos: like workers get as few tiles each as memory allows, and so cannot help one another.
  bool wants_few_tiles = false;
};

/// What `TileHints` say of the main task on such a grid.
TypicalTask typical_task(const GridShape& shape, const TileHints& hints);

/// How a grid is cut into the ranks' shares along its first two axes, and each share into tiles.
class GridPartition {
 public:
  /// Collective.
  GridPartition(Runtime& runtime, const GridShape& shape, const TileHints& hints = {});
  /// Collective. With shares in proportion to the ranks' `speeds`.
  GridPartition(Runtime& runtime, const GridShape& shape, const TileHints& hints,
                std::span<const double> speeds);

  [[nodiscard]] const GridShape& shape() const { return shape_; }
  [[nodiscard]] const TileHints& hints() const { return hints_; }
  /// Empty for some ranks when the grid is very small.
  [[nodiscard]] Box share_of(int rank) const;
  /// The tiles' ranges along an axis, in order. A tile's place is its number along each axis.
  [[nodiscard]] const std::vector<IndexRange>& cuts(int axis) const { return cuts_[axis]; }
  [[nodiscard]] Index3 largest_tile() const;
  /// Whether GPUs do all the work, and so have a few large tiles.
  [[nodiscard]] bool is_for_gpus() const { return is_for_gpus_; }
  [[nodiscard]] Box cells_of(Index3 place) const;
  [[nodiscard]] int owner_of(Index3 place) const;
  [[nodiscard]] Box places_in(const Box& share) const;

 private:
  GridShape shape_;
  TileHints hints_;
  bool is_for_gpus_ = false;
  Index3 rank_counts_{1, 1, 1};
  std::array<std::vector<IndexRange>, 3> share_ranges_;
  std::array<std::vector<IndexRange>, 3> cuts_;
  /// For each cut, the number along its axis of the share that holds it.
  std::array<std::vector<int>, 3> shares_;
};

}  // namespace triga
