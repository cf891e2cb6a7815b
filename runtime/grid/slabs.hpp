#pragma once

#include <vector>

#include "runtime/grid_partition.hpp"

namespace triga::detail {

/// Collective. Equal tiles must all be as small as the slowest worker's, and then the quick ones spend much
/// of their time on rims. This gives the thicknesses of slabs along the first axis of a `share`, in the order
/// of the workers that they suit, or nothing if `equal_counts` tiles do as well. Each slab is cut as `across`
/// says.
std::vector<double> choose_slabs(Runtime& runtime, const TileHints& hints, const Index3& share,
                                 const Index3& equal_counts, const Index3& across);

}  // namespace triga::detail
