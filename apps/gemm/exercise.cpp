#include "apps/gemm/exercise.hpp"

#include <cmath>

#include "apps/dense/speeds.hpp"
#include "apps/gemm/shares.hpp"
#include "runtime/engine/resources.hpp"

namespace triga::gemm {

void exercise(Runtime& runtime, std::int64_t bytes) {
  const int workers = resources_of(runtime).workers;
  const auto edge = static_cast<int>(std::sqrt(static_cast<double>(bytes) / workers / 24));
  dense::time_products<double>(runtime, edge, 3);
  dense::time_products<float>(runtime, edge, 3);
}

}  // namespace triga::gemm
