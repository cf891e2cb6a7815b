#include "runtime/tiling.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/error.hpp"

namespace triga {

Tiling::Tiling(std::int64_t size, std::int64_t block_size, int rank, int rank_count)
    : Tiling(size, block_size, rank, std::vector<double>(static_cast<std::size_t>(rank_count), 1)) {}

Tiling::Tiling(std::int64_t size, std::int64_t block_size, int rank, std::span<const double> speeds)
    : size_(size), block_size_(block_size) {
  if (size < 0 || block_size < 1)
    throw Error(fmt::format("cannot cut {} indices into blocks of {}", size, block_size));
  share_ends_ = share_ends(blocks_in(size), speeds);
  for (std::int64_t& end : share_ends_) end = std::min(size, end * block_size);
  share_ = share_of(rank);
}

Tiling::Tiling(std::int64_t block_size, int rank, std::vector<std::int64_t> ends)
    : size_(ends.back()), block_size_(block_size), share_ends_(std::move(ends)), share_(share_of(rank)) {}

IndexRange Tiling::share_of(int rank) const {
  const auto start = [&](std::int64_t of) {
    return of == 0 ? 0 : share_ends_[std::min(of, std::ssize(share_ends_)) - 1];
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
  for (std::int64_t tiles = divide_up(blocks, largest); tiles > 0; --tiles) {
    const std::int64_t taken = divide_up(blocks, tiles);
    cut(std::min(share_.end, uncut() + taken * block_size_));
    blocks -= taken;
  }
}

}  // namespace triga
