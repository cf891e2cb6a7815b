#pragma once

#include <cstddef>
#include <vector>

#include "runtime/tiled_vector.hpp"

namespace triga {

/// The numbers that a `Reduction` gathered, for every block of every rank.
class Partials {
 public:
  Partials(std::vector<double> values, int width)
      : values_(std::move(values)), width_(static_cast<std::size_t>(width)) {}

  /// Added in block order, so the bits depend on the problem alone.
  [[nodiscard]] double sum(int column) const;
  /// These two are NaN if any block's number is.
  [[nodiscard]] double min(int column) const;
  [[nodiscard]] double max(int column) const;

 private:
  std::vector<double> values_;
  std::size_t width_;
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
  TiledVector<double> partials_;
};

}  // namespace triga
