#pragma once

#include "apps/gemm/matrix.hpp"
#include "apps/gemm/schedule.hpp"
#include "runtime/balance.hpp"

namespace triga::gemm {

TypicalTask typical_product(Precision precision);

/// The schedule for this rank's workers. If they are unlike, their models choose the tiles.
Schedule schedule_for(Runtime& runtime, const Shape& shape, Precision precision, const Resources& resources);

/// Collective. This rank's block of a product whose sums have `terms` terms, in proportion to its speed.
Block share_of_product(Runtime& runtime, const Block& whole, std::int64_t terms, Precision precision);

}  // namespace triga::gemm
