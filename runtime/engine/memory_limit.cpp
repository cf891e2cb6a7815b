#include "runtime/engine/memory_limit.hpp"

#include <fmt/core.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "runtime/comm/rank_communicator.hpp"
#include "runtime/error.hpp"
#include "runtime/machine/address_space.hpp"
#include "runtime/machine/cgroup.hpp"
#include "runtime/runtime.hpp"

namespace triga {
namespace {

int ranks_on_this_node(const Runtime* runtime) {
  if (runtime == nullptr || runtime->ranks().count() == 1) return 1;
  return runtime->ranks().communicator().ranks_on_this_node();
}

double free_bytes(int sharers) {
  struct sysinfo machine {};
  sysinfo(&machine);
  double whole = static_cast<double>(machine.totalram + machine.totalswap) * machine.mem_unit;
  if (const auto limit = detail::read_cgroup_limits().memory)
    whole = std::min(whole, static_cast<double>(*limit));

  double mapped = 0;
  double resident = 0;
  double from_files = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident >> from_files;
  const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
  double left = std::max(0.0, whole / sharers - (resident - from_files) * page);
  if (const auto space = AddressSpace::measure()) left = std::min(left, static_cast<double>(space->left));
  return left;
}

}  // namespace

std::string format_amount(double bytes) {
  return format_bytes(static_cast<std::int64_t>(std::min(bytes, 0x1p62)));
}

void require_memory(double bytes, const std::string& what, const Runtime* runtime) {
  // Asking takes longer than filling this much.
  constexpr double negligible = 4 << 20;
  if (bytes < negligible) return;
  const int sharers = ranks_on_this_node(runtime);
  const double available = free_bytes(sharers);
  if (bytes <= available) return;
  throw Error(
      fmt::format("{} would need {} of memory, and {} has {} left", what, format_amount(bytes),
                  sharers > 1 ? fmt::format("each of the {} ranks on this node", sharers) : "this process",
                  format_amount(available)));
}

}  // namespace triga
