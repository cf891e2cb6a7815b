#include "runtime/machine/worker.hpp"
#include <fmt/core.h>
#include "runtime/kernel/instruction_set.hpp"

namespace triga::detail {

bool Worker::drop_temporaries() {
  const bool had_any = scratch || !tables.empty();
  scratch.reset();
  scratch_bytes = 0;
  tables.clear();
  return had_any;
}

Worker core_worker(const Topology& topology, const Placement& placement) {
  return {.statistics = {.name = topology.processor_name(), .memory_budget = placement.memory},
          .device_type = fmt::format("cpu: {} ({})", topology.processor_name(), name_of(instruction_set()))};
}

Worker device_worker(const Accelerator& device) {
  return {.statistics = {.kind = device.kind, .name = device.name, .memory_budget = device.memory},
          .device_type = fmt::format("{}: {}", name_of(device.kind), device.name),
          .is_gpu = !device.is_cpu,
          .device = device.index,
          .largest_buffer = device.largest_buffer};
}

std::vector<Worker> planned_workers(const Topology& topology, const Placement& placement) {
  std::vector<Worker> workers;
  while (std::ssize(workers) < placement.cpu_workers) workers.push_back(core_worker(topology, placement));
  for (const Accelerator& device : placement.accelerators) workers.push_back(device_worker(device));
  return workers;
}

}  // namespace triga::detail
