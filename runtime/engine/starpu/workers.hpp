#pragma once

#include <vector>

#include "runtime/machine/worker.hpp"

namespace triga::detail {

/// Describes the running workers by StarPU's worker number, and binds each to a core if there is one for
/// each.
std::vector<Worker> running_workers(const Topology& topology, const Placement& placement);

/// Runs one launch on the calling worker's core or OpenCL device and waits for it. Returns the seconds that
/// it took, without any spent compiling.
double run_on(Worker& worker, const Codelet& codelet, const Launch& launch, const CacheDirectory& cache);

}  // namespace triga::detail
