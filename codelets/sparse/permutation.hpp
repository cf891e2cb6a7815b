#pragma once

#include <span>
#include <vector>

#include "runtime/kernel/language.hpp"

// An *order* says for each place which entry comes to it. *Swaps* say the same as exchanges: of entries k and
// `swaps[k]`, for k = 0, 1, ... in turn.
namespace triga::sparse {

std::vector<int> swaps_for(std::span<const int> order);
std::vector<int> order_after(std::span<const int> swaps);

extern const Codelet front_permute_codelet;

/// Puts the rows or the columns of a tile into an order, in place. The parameters are the tile, its rows and
/// columns, the order, whether that is of the rows, and whether to undo it.
inline constexpr Kernel<TRIGA_UPDATE(double), int, int, TRIGA_READ(int), bool, bool> front_permute{
    &front_permute_codelet};

}  // namespace triga::sparse
