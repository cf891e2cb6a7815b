#include "runtime/machine/cgroup.hpp"

#include <algorithm>
#include <fstream>
#include <string>

namespace triga::detail {
namespace {

namespace fs = std::filesystem;

template <class T>
void tighten(std::optional<T>& limit, std::int64_t value) {
  if (value > 0 && (!limit || value < *limit)) limit = static_cast<T>(value);
}

/// An absent file, "max" and -1 all mean no limit, and leave a number that is not positive.
void read_limits_of(const fs::path& group, CgroupLimits& limits) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    std::int64_t bytes = 0;
    std::ifstream(group / name) >> bytes;
    tighten(limits.memory, bytes);
  }
  std::int64_t quota = 0;
  std::int64_t period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  if (quota > 0 && period > 0) tighten(limits.cores, (quota + period - 1) / period);
}

}  // namespace

CgroupLimits read_cgroup_limits(const fs::path& membership, const fs::path& mount) {
  CgroupLimits limits;
  std::ifstream lines(membership);
  std::string hierarchy;
  std::string controllers;
  std::string path;
  while (std::getline(lines, hierarchy, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, path)) {
    fs::path group = mount / controllers;
    read_limits_of(group, limits);
    for (const auto& step : fs::path(path).relative_path()) read_limits_of(group /= step, limits);
  }
  return limits;
}

}  // namespace triga::detail
