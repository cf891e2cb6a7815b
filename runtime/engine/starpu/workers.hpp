#pragma once

#include <vector>

#include "runtime/machine/worker.hpp"

namespace triga::detail {

/// Describes the running workers by StarPU's worker number, and binds each to a core if there is one for
/// each.
std::vector<Worker> running_workers(const Topology& topology, const Placement& placement);

/// Runs one launch on the calling worker's core, and returns the seconds that it took.
double run_on_core(Worker& worker, const Codelet& codelet, const Launch& launch, const CacheDirectory& cache);

}  // namespace triga::detail
