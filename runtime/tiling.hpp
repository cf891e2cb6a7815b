#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/support/index_range.hpp"
#include "runtime/support/partition.hpp"

namespace triga {

/// How the indices of a vector are cut into the ranks' shares, and this rank's share into tiles.
///
/// Cuts fall only between blocks of `block_size` indices. Sums are taken block by block, so as long as the
/// block size depends on the problem alone, their bits do not depend on the tiles or ranks.
class Tiling {
 public:
  Tiling() = default;
  /// It has no tiles yet.
  Tiling(std::int64_t size, std::int64_t block_size, int rank, int rank_count);
  /// With shares in proportion to the ranks' `speeds`.
  Tiling(std::int64_t size, std::int64_t block_size, int rank, std::span<const double> speeds);
  /// With shares that end at the given indices, each between two blocks or at the size.
  Tiling(std::int64_t block_size, int rank, std::vector<std::int64_t> ends);

  /// Ends the next tile at `end`, which is between two blocks or at the end of the share.
  void cut(std::int64_t end);
  /// Cuts the rest of the share into tiles of about `indices` each, and of at least one block.
  void cut_evenly(std::int64_t indices);

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::int64_t block_size() const { return block_size_; }
  [[nodiscard]] std::int64_t blocks_in(std::int64_t indices) const {
    return (indices + block_size_ - 1) / block_size_;
  }
  /// Empty for some ranks when there are fewer blocks than ranks.
  [[nodiscard]] IndexRange share_of(int rank) const;
  [[nodiscard]] const std::vector<std::int64_t>& ends_of_shares() const { return share_ends_; }
  [[nodiscard]] IndexRange share() const { return share_; }
  [[nodiscard]] const std::vector<IndexRange>& tiles() const { return tiles_; }
  /// Where the next tile begins.
  [[nodiscard]] std::int64_t uncut() const { return tiles_.empty() ? share_.begin : tiles_.back().end; }

 private:
  std::int64_t size_ = 0;
  std::int64_t block_size_ = 1;
  std::vector<std::int64_t> share_ends_{0};
  IndexRange share_;
  std::vector<IndexRange> tiles_;
};

}  // namespace triga
