#pragma once

#include "apps/advect/solve.hpp"
#include "runtime/grid_partition.hpp"

namespace triga::advect {

/// How a run is cut up in space and time.
struct Blocking {
  GridPartition partition;
  std::int32_t steps_per_exchange = 1;
  int halo = 0;
};

/// Collective. Whether the steps write a second field. Cores work in place, which spares their caches.
bool needs_twin(Runtime& runtime);

/// Collective. Throws `Error` if the fields cannot be held.
Blocking choose_blocking(Runtime& runtime, const Problem& problem, const Options& options);

}  // namespace triga::advect
