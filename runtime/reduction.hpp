#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "runtime/tiled_vector.hpp"

namespace triga {

/// What a `Reduction` has found in each column, over every block of every rank.
class Partials {
 public:
  /// The blocks are added in pairs, those sums in pairs, and so on, so the bits depend on the problem alone.
  [[nodiscard]] double sum(int column) const { return columns_.at(column).sum; }
  /// These two are NaN if any block's number is.
  [[nodiscard]] double min(int column) const { return columns_.at(column).min; }
  [[nodiscard]] double max(int column) const { return columns_.at(column).max; }

 private:
  friend class Reduction;

  struct Column {
    double sum;
    double min;
    double max;
  };

  std::vector<Column> columns_;
};

/// Reduces over a tiled vector. A task per tile writes `width` numbers for each of its blocks, one block
/// after the other; submit more work before calling `collect`, and the workers need not wait for it.
class Reduction {
 public:
  Reduction(Runtime& runtime, const Tiling& tiling, int width);
  /// With each tile cut into blocks of another size, for minima and maxima, which do not depend on the
  /// blocks.
  Reduction(Runtime& runtime, const Tiling& tiling, int width, std::int64_t block_size);

  const Buffer<double>& operator[](std::size_t tile) const { return partials_[tile]; }
  [[nodiscard]] std::int64_t blocks_in(std::size_t tile) const { return partials_[tile].size() / width_; }

  /// Collective. Waits for those tasks alone, and gives every rank the same result.
  [[nodiscard]] Partials collect() const;

 private:
  Ranks* ranks_;
  int width_;
  /// The number of this rank's first, if the blocks are the tiling's.
  std::optional<std::int64_t> first_block_;
  TiledVector<double> partials_;
};

}  // namespace triga
