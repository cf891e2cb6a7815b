#pragma once

#include <map>
#include <utility>
#include <vector>

#include "apps/gemm/block.hpp"
#include "runtime/runtime.hpp"

namespace triga::gemm {

/// A fixed number of buffers that the tiles of one matrix take in turn. Filling one waits for the tasks on
/// its last tile, so memory stays within the budget however far ahead tasks are submitted, and the runtime
/// never copies to disk what a file already holds.
template <class T>
class TileRing {
 public:
  struct Place {
    Buffer<T> buffer;
    /// Whether the tile is still there from an earlier use.
    bool is_filled = false;
  };

  TileRing(Runtime& runtime, std::int64_t slots, std::int64_t tile_size) : holders_(slots, {-1, -1}) {
    for (std::int64_t slot = 0; slot < slots; ++slot) {
      // Viewing a fresh buffer gives it huge pages, without touching them.
      const HostView in_main_memory(write(buffers_.emplace_back(runtime.allocate<T>(tile_size))));
    }
  }

  Place place_for(const Block& tile) {
    const Corner corner(tile.rows.begin, tile.columns.begin);
    const auto [position, is_new] = slot_of_.try_emplace(corner, next_);
    if (is_new) {
      slot_of_.erase(std::exchange(holders_[next_], corner));
      next_ = (next_ + 1) % buffers_.size();
    }
    return {buffers_[position->second], !is_new};
  }

 private:
  using Corner = std::pair<std::int64_t, std::int64_t>;

  std::vector<Buffer<T>> buffers_;
  std::vector<Corner> holders_;
  std::map<Corner, std::size_t> slot_of_;
  std::size_t next_ = 0;
};

}  // namespace triga::gemm
