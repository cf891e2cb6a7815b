#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "runtime/runtime.hpp"
#include "runtime/tiling.hpp"

namespace triga {
namespace detail {
void settle_on_numa_node(Storage* storage, std::int64_t tile, std::int64_t tiles);
}

/// This rank's share of a vector, with one buffer per tile. On cores alone, the tasks of a tile stay on one
/// NUMA node, as with `Homes`.
template <class T>
class TiledVector {
 public:
  TiledVector() = default;
  explicit TiledVector(std::vector<Buffer<T>> tiles) : tiles_(std::move(tiles)) { settle(); }
  TiledVector(Runtime& runtime, const Tiling& tiling) {
    for (const IndexRange tile : tiling.tiles()) tiles_.push_back(runtime.allocate<T>(tile.size()));
    settle();
  }

  const Buffer<T>& operator[](std::size_t tile) const { return tiles_[tile]; }
  [[nodiscard]] const std::vector<Buffer<T>>& tiles() const { return tiles_; }
  [[nodiscard]] std::size_t tile_count() const { return tiles_.size(); }

  /// `share` has one value for each of this rank's indices.
  void assign(std::span<const T> share) const {
    for (const auto& tile : tiles_) {
      const auto size = static_cast<std::size_t>(tile.size());
      std::ranges::copy(share.first(size), HostView(write(tile)).begin());
      share = share.subspan(size);
    }
  }

  /// Waits for this rank's share.
  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> share;
    std::size_t size = 0;
    for (const auto& tile : tiles_) size += static_cast<std::size_t>(tile.size());
    share.reserve(size);
    for (const auto& tile : tiles_) {
      const HostView values(read(tile));
      share.insert(share.end(), values.begin(), values.end());
    }
    return share;
  }

 private:
  void settle() const {
    for (std::int64_t tile = 0; tile < std::ssize(tiles_); ++tile)
      detail::settle_on_numa_node(tiles_[tile].storage().get(), tile, std::ssize(tiles_));
  }

  std::vector<Buffer<T>> tiles_;
};

}  // namespace triga
