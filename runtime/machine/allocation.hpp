#pragma once

#include <cstdint>
#include <optional>

#include "runtime/comm/job.hpp"

namespace triga::detail {

/// What all of the job's processes on this node may use together.
struct Allocation {
  std::optional<std::int64_t> memory;
  std::optional<int> cores;
};

/// The tightest of the cgroup's limits and of what Slurm has granted, which by default it does not enforce.
Allocation read_allocation(const Job& job);

}  // namespace triga::detail
