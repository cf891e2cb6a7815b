#include "runtime/machine/placement.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "runtime/comm/launcher_check.hpp"
#include "runtime/error.hpp"
#include "runtime/machine/accelerator_shares.hpp"
#include "runtime/machine/cgroup.hpp"

namespace triga::detail {
namespace {

/// With this many cores, MPI's polling thread is worth one of its own.
constexpr int many_cores = 8;

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

/// `job` also counts the processes on this node that are outside the communicator.
void take_slots(const Topology& topology, std::optional<Claim> job, const RuntimeOptions& options,
                Ranks& ranks, Placement& placement) {
  const auto slots = topology.given_slots();
  std::string resource = placement.host;
  for (const Slot& slot : slots) resource += fmt::format(" {}", slot.front());
  Claim among = claim(resource, ranks);
  // Those others get their part, unless each has cores of its own, or the user asks for more than is left.
  if (job && topology.shares_launcher_binding() &&
      options.cpus.value_or(1) <= std::max<std::int64_t>(1, std::ssize(slots) / job->claimants)) {
    among = *job;
  }
  const auto [position, claimants] = among;
  placement.owns_slots = claimants <= std::ssize(slots);
  // Ranks that outnumber the cores run best when the operating system may move them.
  const IndexRange mine = placement.owns_slots
                              ? share_out(static_cast<int>(slots.size()), position, claimants)
                              : IndexRange{0, std::ssize(slots)};
  placement.slots.assign(slots.begin() + mine.begin, slots.begin() + mine.end);
}

bool admits(const RuntimeOptions& options, DeviceKind kind) {
  return options.devices.empty() || std::ranges::count(options.devices, kind) > 0;
}

int count_cpu_workers(int cores, const Placement& placement, const RuntimeOptions& options,
                      const Ranks& ranks) {
  const int pollers =
      static_cast<int>(placement.accelerators.size()) + (ranks.count() > 1 && cores >= many_cores ? 1 : 0);
  return options.cpus.value_or(std::max(1, cores - pollers));
}

void fit_address_space(const RuntimeOptions& options, Placement& placement) {
  placement.address_space = AddressSpace::measure();
  if (!placement.address_space) return;
  AddressSpace space = *placement.address_space;
  if (placement.has(DeviceKind::opencl)) {
    space.require(opencl_compiler_bytes, "OpenCL");
    space.left -= opencl_compiler_bytes / 2;
  }
  if (!options.cpus) placement.cpu_workers = std::min(placement.cpu_workers, space.most_workers());
  const int workers = placement.cpu_workers + static_cast<int>(placement.accelerators.size());
  placement.memory = std::min(placement.memory, space.budget(workers));
  placement.limits_memory = true;
}

}  // namespace

Claim claim(const std::string& resource, Ranks& ranks) {
  const auto all = ranks.text_from_each(resource);
  return {static_cast<int>(std::count(all.begin(), all.begin() + ranks.rank(), resource)),
          static_cast<int>(std::ranges::count(all, resource))};
}

IndexRange share_out(int things, int position, int claimants) {
  const std::int64_t first = std::int64_t{things} * position / claimants;
  return {first, std::max(first + 1, std::int64_t{things} * (position + 1) / claimants)};
}

Placement place(const RuntimeOptions& options, const Topology& topology,
                const std::vector<Accelerator>& accelerators, Ranks& ranks) {
  Placement placement{.host = ranks.is_simulated() ? "node " + std::to_string(ranks.rank()) : host_name()};
  int node_ranks = claim(placement.host, ranks).claimants;
  std::optional<Claim> job = place_in_job();
  if (job && (ranks.is_simulated() || job->claimants <= node_ranks)) job.reset();
  if (job) node_ranks = job->claimants;
  take_slots(topology, job, options, ranks, placement);
  take_accelerators(accelerators, options, ranks, placement);

  const CgroupLimits cgroup = read_cgroup_limits();
  // A rank that is left without an accelerator must still do its share.
  if (admits(options, DeviceKind::cpu) || placement.accelerators.empty()) {
    int cores = placement.owns_slots ? static_cast<int>(placement.slots.size()) : 1;
    if (cgroup.cores) cores = std::min(cores, *cgroup.cores / node_ranks);
    placement.cpu_workers = count_cpu_workers(cores, placement, options, ranks);
  }

  const std::int64_t node_memory = std::min(topology.memory(), cgroup.memory.value_or(topology.memory()));
  placement.memory = options.memory.value_or(node_memory / node_ranks / 10 * 8);
  placement.limits_memory = options.memory || node_ranks > 1 || node_memory < topology.memory();
  ranks.together([&] { fit_address_space(options, placement); });
  return placement;
}

void refuse_budget(const RuntimeOptions& options, const Placement& placement, const std::string& need) {
  const std::string budget = format_bytes(placement.memory);
  if (!placement.address_space || options.memory == placement.memory)
    throw InputError(fmt::format("a memory budget of {} is too small{}", budget, need));
  throw Error(fmt::format("`{}` leaves a memory budget of {}, which is too small{}",
                          placement.address_space->limit, budget, need));
}

Placement place_on(const SimulatedNode& node, const RuntimeOptions& options, const Ranks& ranks) {
  for (const DeviceKind kind : options.devices) {
    if (kind == DeviceKind::opencl || (kind == DeviceKind::cuda && node.accelerators == 0))
      throw InputError("the simulated node has no " + std::string(name_of(kind)) + " device");
  }
  Placement placement{.host = "node " + std::to_string(ranks.rank()),
                      .memory = options.memory.value_or(node.cpu.memory / 10 * 8)};
  const std::int64_t usable = node.accelerator.memory / 10 * 9;
  for (int index = 0; index < node.accelerators && admits(options, DeviceKind::cuda); ++index) {
    placement.accelerators.push_back({.index = index,
                                      .name = node.accelerator.name,
                                      .memory = std::min(usable, options.device_memory.value_or(usable))});
  }
  if (admits(options, DeviceKind::cpu))
    placement.cpu_workers = count_cpu_workers(node.cores, placement, options, ranks);
  return placement;
}

}  // namespace triga::detail
