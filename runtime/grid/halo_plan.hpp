#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/tiled_grid.hpp"

namespace triga::detail {

/// A copy of the cells of `Box::of(shape)` from one buffer to another.
struct BoxCopy {
  Index3 shape;
  Layout from;
  Layout to;
};

/// What one tile's halo takes from another tile. It travels in a buffer of its own, because a task that read
/// the other tile would move all of it.
struct HaloLink {
  /// Tiles of this rank, unless they are on `other_rank`.
  std::optional<std::size_t> source;
  std::optional<std::size_t> target;
  int other_rank = 0;
  std::int64_t tag = 0;
  std::int64_t size = 0;
  std::vector<BoxCopy> packing;
  std::vector<BoxCopy> unpacking;
};

/// The copies and messages that fill the halos of this rank's tiles.
struct HaloPlan : std::enable_shared_from_this<HaloPlan> {
  struct Tile {
    std::vector<std::size_t> outgoing;
    std::vector<std::size_t> incoming;
    /// From the tile's own cells.
    std::vector<BoxCopy> wrapping;
  };

  explicit HaloPlan(const TiledGrid& grid);

  /// Ordered by source tile, alike on every rank.
  std::vector<HaloLink> links;
  std::vector<Tile> tiles;
  /// The links' tags are below this.
  std::int64_t tag_count = 0;
};

}  // namespace triga::detail
