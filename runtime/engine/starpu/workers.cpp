#include "runtime/engine/starpu/workers.hpp"

#include <starpu.h>

#include <algorithm>
#include <functional>

#include "runtime/engine/starpu/worker_launcher.hpp"
#include "runtime/error.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::detail {
namespace {

Worker describe_worker(int id, const Topology& topology, const Placement& placement) {
  if (starpu_worker_get_type(id) == STARPU_CPU_WORKER) return core_worker(topology, placement);
  const auto kind = starpu_worker_get_type(id) == STARPU_CUDA_WORKER ? DeviceKind::cuda : DeviceKind::opencl;
  const auto device = std::ranges::find_if(placement.accelerators, [&](const Accelerator& candidate) {
    return candidate.kind == kind && candidate.index == starpu_worker_get_devid(id);
  });
  if (device == placement.accelerators.end())
    throw Error("StarPU started a device that this rank was not given");
  return device_worker(*device);
}

}  // namespace

std::vector<Worker> running_workers(const Topology& topology, const Placement& placement) {
  const auto count = static_cast<std::size_t>(starpu_worker_get_count());
  // With many cores to spare, other jobs may be on the node, and would all pick the first ones.
  const bool one_each = placement.owns_slots && count <= placement.slots.size() &&
                        count >= placement.slots.size() - placement.slots.size() / 8 &&
                        variable("STARPU_WORKERS_NOBIND") == "1";
  std::vector<Worker> workers;
  for (std::size_t id = 0; id < count; ++id) {
    Worker& worker = workers.emplace_back(describe_worker(static_cast<int>(id), topology, placement));
    worker.own_mask.resize(id / 32);
    worker.own_mask.push_back(1U << id % 32);
    auto& threads = worker.statistics.threads;
    for (std::size_t slot = 0; slot < placement.slots.size(); ++slot) {
      if (!one_each || slot == id)
        threads.insert(threads.end(), placement.slots[slot].begin(), placement.slots[slot].end());
    }
  }
  if (one_each && count > 1) {
    std::function<void()> bind = [&] {
      topology.bind_thread({placement.slots[static_cast<std::size_t>(starpu_worker_get_id())]});
    };
    starpu_execute_on_each_worker([](void* call) { (*static_cast<std::function<void()>*>(call))(); }, &bind,
                                  STARPU_CPU | STARPU_CUDA | STARPU_OPENCL);
  }
  return workers;
}

double run_on_core(Worker& worker, const Codelet& codelet, const Launch& launch,
                   const CacheDirectory& cache) {
  const Stopwatch watch;
  WorkerLauncher(worker, nullptr, launch, cache, nullptr).start(codelet, launch);
  return watch.seconds();
}

}  // namespace triga::detail
