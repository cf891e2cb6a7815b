#pragma once

#include "apps/gemm/matrix.hpp"
#include "runtime/balance.hpp"

namespace triga::gemm {

TypicalTask typical_product(Precision precision);

/// Collective. The wall time that this rank takes over `rounds` products of square tiles for each worker.
template <class T>
double time_products(Runtime& runtime, int edge, int rounds);

/// Collective. This rank's block of a product whose sums have `terms` terms, in proportion to its speed.
Block share_of_product(Runtime& runtime, const Block& whole, std::int64_t terms, Precision precision);

}  // namespace triga::gemm
