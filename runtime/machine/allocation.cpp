#include "runtime/machine/allocation.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "runtime/machine/cgroup.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/numbers.hpp"

namespace triga::detail {
namespace {

template <class T>
std::optional<T> tighter_of(std::optional<T> one, std::optional<T> other) {
  return one && other ? std::min(one, other) : std::max(one, other);
}

std::optional<int> slurm_cpus(const Job& job) {
  const int for_tasks = number_in("SLURM_CPUS_PER_TASK") * job.place.value_or(Claim{}).claimants;
  int cpus = number_in("SLURM_CPUS_ON_NODE");
  if (job.starter == Job::Starter::srun) {
    if (job.place && for_tasks > 0) cpus = cpus > 0 ? std::min(cpus, for_tasks) : for_tasks;
  } else if (job.starter != Job::Starter::none) {
    // On other nodes than the first, that counts only the step of the launcher's daemon.
    const auto by_node = counts_by_node(variable("SLURM_JOB_CPUS_PER_NODE").value_or(""));
    if (!by_node.empty()) cpus = std::max(cpus, std::ranges::min(by_node));
  }
  if (cpus <= 0) cpus = for_tasks;
  return cpus > 0 ? std::optional(cpus) : std::nullopt;
}

/// Slurm writes 0 for all that there is.
std::optional<std::int64_t> mebibytes_in(const char* name, int times) {
  const std::int64_t each = number_in(name);
  return each > 0 && times > 0 ? std::optional(each * times * mebibyte) : std::nullopt;
}

std::optional<std::int64_t> slurm_memory(const Job& job) {
  const int cpus = std::max(number_in("SLURM_CPUS_ON_NODE"), slurm_cpus(job).value_or(0));
  auto memory = mebibytes_in("SLURM_MEM_PER_NODE", 1);
  if (!memory) memory = mebibytes_in("SLURM_MEM_PER_CPU", cpus);
  if (!memory) memory = mebibytes_in("SLURM_MEM_PER_GPU", number_in("SLURM_GPUS_ON_NODE"));
  // A step's own --mem may show only in this limit, which Linux ignores. The step of another launcher's
  // daemon may have less than the job.
  rlimit resident{};
  if (variable("SLURM_JOB_ID") && (!memory || job.starter == Job::Starter::srun) &&
      getrlimit(RLIMIT_RSS, &resident) == 0 && resident.rlim_cur != RLIM_INFINITY && resident.rlim_cur > 0) {
    memory = tighter_of(memory, std::optional(static_cast<std::int64_t>(resident.rlim_cur)));
  }
  return memory;
}

}  // namespace

Allocation read_allocation(const Job& job) {
  const CgroupLimits cgroup = read_cgroup_limits();
  return {tighter_of(cgroup.memory, slurm_memory(job)), tighter_of(cgroup.cores, slurm_cpus(job))};
}

}  // namespace triga::detail
