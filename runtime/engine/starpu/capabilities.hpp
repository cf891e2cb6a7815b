#pragma once

// What the StarPU that Triga is linked with can do. None of this needs it to run.

#include <string>
#include "runtime/machine/placement.hpp"

namespace triga::detail {

DriverLimits driver_limits();

/// Collective. The policy that the options or `STARPU_SCHED` name, or else the one that suits the workers.
/// Throws `InputError` if StarPU has no such policy for general task graphs.
std::string choose_scheduler(const RuntimeOptions& options, const Placement& placement, Ranks& ranks);

/// Whether the policy is known to cope with tasks that only some of the CPU workers may run.
bool heeds_worker_lists(const std::string& scheduler);

}  // namespace triga::detail
