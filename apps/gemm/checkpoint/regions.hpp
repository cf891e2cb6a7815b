#pragma once

#include <span>
#include <vector>

#include "apps/gemm/block.hpp"

namespace triga::gemm {

/// A block of the result whose sums have all come equally far.
struct Region {
  static constexpr std::int64_t untouched = -1;

  Block block;
  /// Its numbers are beta C and this many terms of the product.
  std::int64_t terms = untouched;
};

/// Cuts `whole` into few regions, each as far on as the furthest of the `known` ones there.
std::vector<Region> cover(const Block& whole, std::span<const Region> known);

/// One rank's part of the work that is left to reach `terms`, in proportion to its weight.
std::vector<Region> regions_of_rank(std::span<const Region> regions, std::int64_t terms,
                                    std::span<const double> weights, int rank);

}  // namespace triga::gemm
