#include "runtime/tiling.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/error.hpp"

namespace triga {

Tiling::Tiling(std::int64_t size, std::int64_t block_size, int rank, int rank_count)
    : size_(size), block_size_(block_size), rank_count_(rank_count) {
  if (size < 0 || block_size < 1)
    throw Error(fmt::format("cannot cut {} indices into blocks of {}", size, block_size));
  share_ = share_of(rank);
}

IndexRange Tiling::share_of(int rank) const {
  const std::int64_t blocks = blocks_in(size_);
  const auto start = [&](std::int64_t of) {
    return std::min(size_, (blocks / rank_count_ * of + std::min(of, blocks % rank_count_)) * block_size_);
  };
  return {start(rank), start(rank + 1)};
}

void Tiling::cut(std::int64_t end) {
  if (end <= uncut() || end > share_.end || (end % block_size_ != 0 && end != share_.end)) {
    throw Error(fmt::format("a tile cannot end at index {}", end));
  }
  tiles_.push_back({uncut(), end});
}

void Tiling::cut_evenly(std::int64_t indices) {
  const std::int64_t largest = std::max<std::int64_t>(1, indices / block_size_);
  std::int64_t blocks = blocks_in(share_.end - uncut());
  for (std::int64_t tiles = (blocks + largest - 1) / largest; tiles > 0; --tiles) {
    const std::int64_t taken = (blocks + tiles - 1) / tiles;
    cut(std::min(share_.end, uncut() + taken * block_size_));
    blocks -= taken;
  }
}

}  // namespace triga
