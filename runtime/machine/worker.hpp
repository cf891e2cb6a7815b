#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>
#include "runtime/machine/opencl.hpp"
#include "runtime/machine/placement.hpp"
#include "runtime/machine/worker_statistics.hpp"

namespace triga::detail {

/// One of StarPU's workers. While tasks run, only its own thread changes it.
struct alignas(64) Worker {
  WorkerStatistics statistics;
  /// Workers with the same one share performance models.
  std::string device_type;
  bool is_gpu = false;
  /// StarPU's number for the device.
  int device = 0;
  /// A set of workers that holds this one alone, as StarPU takes it.
  std::vector<std::uint32_t> own_mask;
  std::int64_t largest_buffer = std::numeric_limits<std::int64_t>::max();
  double first_start = std::numeric_limits<double>::infinity();
  double last_end = 0;
  double traced_until = 0;
  std::map<const Codelet*, OpenClKernel> compiled;
  /// For an OpenCL device's kernels, since StarPU's own queue does not time them.
  std::shared_ptr<_cl_command_queue> queue;
  /// The codelets that have run on this CUDA device.
  std::set<const Codelet*> loaded;
  /// What `Launcher::scratch` gives: an address or an OpenCL memory object.
  std::shared_ptr<std::byte> scratch;
  std::size_t scratch_bytes = 0;
  /// What `Launcher::table` has copied to the device.
  std::map<std::vector<std::int32_t>, std::shared_ptr<std::byte>> tables;

  /// No kernel may be using them. Returns whether there were any.
  bool drop_temporaries();
};

inline bool is_core(const Worker& worker) {
  return worker.statistics.kind == DeviceKind::cpu;
}

Worker core_worker(const Topology& topology, const Placement& placement);
Worker device_worker(const Accelerator& device);
/// The workers that StarPU would start.
std::vector<Worker> planned_workers(const Topology& topology, const Placement& placement);

}  // namespace triga::detail
