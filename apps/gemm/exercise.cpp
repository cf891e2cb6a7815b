#include "apps/gemm/exercise.hpp"

#include <algorithm>
#include <cmath>

#include "apps/dense/speeds.hpp"
#include "apps/gemm/shares.hpp"
#include "runtime/engine/resources.hpp"

namespace triga::gemm {

void exercise(Runtime& runtime, std::int64_t bytes) {
  // `bytes` jumps to a size beyond the caches, which would leave the products of middling tiles untimed.
  constexpr std::int64_t tiles_per_product = 4;
  const std::int64_t each =
      std::min(bytes / resources_of(runtime).workers, tiles_per_product * runtime.tile_bytes(bytes));
  const auto edge = static_cast<int>(std::sqrt(static_cast<double>(each) / 24));
  dense::time_products<double>(runtime, edge, 3);
  dense::time_products<float>(runtime, edge, 3);
}

}  // namespace triga::gemm
