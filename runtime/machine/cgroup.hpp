#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace triga::detail {

/// What a container or batch job allows, which may be far less than the machine has.
struct CgroupLimits {
  std::optional<std::int64_t> memory;
  std::optional<int> cores;
};

/// The tightest limits on this process's control group and its ancestors, in version 1 or 2.
CgroupLimits read_cgroup_limits(const std::filesystem::path& membership = "/proc/self/cgroup",
                                const std::filesystem::path& mount = "/sys/fs/cgroup");

}  // namespace triga::detail
