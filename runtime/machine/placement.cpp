#include "runtime/machine/placement.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "runtime/comm/joint_warning.hpp"
#include "runtime/error.hpp"
#include "runtime/machine/accelerator_shares.hpp"
#include "runtime/machine/allocation.hpp"
#include "runtime/machine/launcher_binding.hpp"
#include "runtime/support/environment.hpp"

namespace triga::detail {
namespace {

/// With this many cores, MPI's polling thread is worth one of its own.
constexpr int many_cores = 8;

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

Claim claim_threads(const std::string& host, const Slot& threads, Ranks& ranks) {
  return claim(fmt::format("{} {}", host, fmt::join(threads, ",")), ranks);
}

/// The processes that share this node.
class Neighbours {
 public:
  /// Collective.
  Neighbours(const std::string& host, const Job& job, Ranks& ranks)
      : ranks_(ranks), hosts_(ranks.text_from_each(host)) {
    place_ = {static_cast<int>(std::count(hosts_.begin(), hosts_.begin() + ranks.rank(), host)),
              static_cast<int>(std::ranges::count(hosts_, host))};
    has_outsiders_ = job.place && !ranks.is_simulated() && job.place->claimants > place_.claimants;
    if (has_outsiders_) place_ = *job.place;
  }

  [[nodiscard]] Claim place() const { return place_; }
  /// Whether some are outside the communicator.
  [[nodiscard]] bool has_outsiders() const { return has_outsiders_; }

  /// Collective. Outsiders cannot be asked, so all then count as much as this process.
  [[nodiscard]] int sum(int mine) const {
    const auto values = ranks_.from_each(mine);
    int total = 0;
    for (std::size_t rank = 0; rank < values.size(); ++rank)
      total += hosts_[rank] == hosts_[ranks_.rank()] ? values[rank] : 0;
    return has_outsiders_ ? mine * place_.claimants : total;
  }

 private:
  Ranks& ranks_;
  std::vector<std::string> hosts_;
  Claim place_;
  bool has_outsiders_ = false;
};

/// Collective. Unasked, Open MPI binds each rank to one core or NUMA node, which may leave the rest idle.
bool should_widen(const LauncherBinding& binding, const std::string& host, const Neighbours& neighbours,
                  Ranks& ranks) {
  // Only the ranks on the node of Open MPI 5's mpirun can see its flags.
  if (ranks.any(binding.is_requested)) return false;
  const bool all_look_default = neighbours.sum(binding.looks_default ? 0 : 1) == 0;
  const int sharers = claim_threads(host, binding.own, ranks).claimants;
  const bool is_even_share =
      std::ssize(binding.own) * neighbours.place().claimants == std::ssize(binding.launchers) * sharers &&
      std::ranges::includes(binding.launchers, binding.own) && !neighbours.has_outsiders();
  const bool all_are_even = neighbours.sum(is_even_share ? 0 : 1) == 0;
  return all_look_default && !all_are_even;
}

/// Collective.
void take_slots(const Topology& topology, const Job& job, const Neighbours& neighbours,
                const RuntimeOptions& options, Ranks& ranks, Placement& placement) {
  const LauncherBinding binding = inspect_binding(topology, job);
  const bool widens =
      job.starter == Job::Starter::open_mpi && should_widen(binding, placement.host, neighbours, ranks);
  const Slot& threads = widens ? binding.launchers : binding.own;
  const auto slots = topology.slots_within(threads);
  Claim among = claim_threads(placement.host, threads, ranks);
  // Outsiders get their part, unless each has cores of its own, or the user asks for more than is left.
  const bool is_common =
      threads == binding.launchers ||
      (job.starter == Job::Starter::srun && std::ssize(threads) >= number_in("SLURM_CPUS_ON_NODE"));
  if (neighbours.has_outsiders() && is_common &&
      options.cpus.value_or(1) <=
          std::max<std::int64_t>(1, std::ssize(slots) / neighbours.place().claimants)) {
    among = neighbours.place();
  }
  const auto [position, claimants] = among;
  placement.owns_slots = claimants <= std::ssize(slots);
  // Ranks that outnumber the cores run best when the operating system may move them.
  const IndexRange mine = placement.owns_slots
                              ? share_out(static_cast<int>(slots.size()), position, claimants)
                              : IndexRange{0, std::ssize(slots)};
  placement.slots.assign(slots.begin() + mine.begin, slots.begin() + mine.end);
}

/// Collective. Those of its slots that this rank may keep busy, if the node's ranks have `allowed` in all.
int count_cores(const Placement& placement, std::optional<int> allowed, const Neighbours& neighbours) {
  const int cores = placement.owns_slots ? static_cast<int>(placement.slots.size()) : 1;
  const int all = neighbours.sum(cores);
  if (all <= allowed.value_or(all)) return cores;
  const auto [position, claimants] = neighbours.place();
  return std::min(cores, static_cast<int>(share_out(*allowed, position, claimants).size()));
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

/// Collective. Settles the number as StarPU would, so that a dry run has the workers of a run.
void fit_starpu(const RuntimeOptions& options, int most_cpu_workers, Ranks& ranks, Placement& placement) {
  if (const int asked = number_in("STARPU_NCPU"); asked > 0 && !options.cpus && placement.cpu_workers > 0)
    placement.cpu_workers = asked;
  std::vector<std::string> warnings;
  if (placement.cpu_workers > most_cpu_workers) {
    warnings.push_back(fmt::format(
        "this StarPU runs at most {} CPU workers on a rank, not {}; start more ranks on each node",
        most_cpu_workers, placement.cpu_workers));
    placement.cpu_workers = most_cpu_workers;
  }
  warn_together(ranks, warnings);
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
                const std::vector<Accelerator>& accelerators, int most_cpu_workers, Ranks& ranks) {
  Placement placement{.host = ranks.is_simulated() ? "node " + std::to_string(ranks.rank()) : host_name()};
  const Job job = announced_job();
  const Neighbours neighbours(placement.host, job, ranks);
  take_slots(topology, job, neighbours, options, ranks, placement);
  take_accelerators(accelerators, options, ranks, placement);

  const Allocation allocation = read_allocation(job);
  const int cores = count_cores(placement, allocation.cores, neighbours);
  // A rank that is left without an accelerator must still do its share.
  if (admits(options, DeviceKind::cpu) || placement.accelerators.empty())
    placement.cpu_workers = count_cpu_workers(cores, placement, options, ranks);
  fit_starpu(options, most_cpu_workers, ranks, placement);

  const int node_ranks = neighbours.place().claimants;
  const std::int64_t node_memory = std::min(topology.memory(), allocation.memory.value_or(topology.memory()));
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
