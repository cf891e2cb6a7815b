#pragma once

#include <memory>

#include "runtime/engine/starpu/device_memory.hpp"
#include "runtime/machine/worker.hpp"
#include "runtime/ranks.hpp"

namespace triga::detail {

/// A task's kernels on the calling OpenCL worker's queue. The worker does not wait for them, so it can start
/// the next task's transfers and kernels meanwhile.
class OpenClRun {
 public:
  /// Throws `Error` if a kernel cannot be started. One that fails later ends the job.
  OpenClRun(Worker& worker, DeviceMemory& memory, const Codelet& codelet, const Launch& launch,
            const CacheDirectory& cache, Ranks& ranks);

  /// Once the kernels have ended: their time on the device, without any spent compiling.
  [[nodiscard]] double seconds() const;

 private:
  std::shared_ptr<_cl_event> start_;
  std::shared_ptr<_cl_event> end_;
  double compile_seconds_ = 0;
};

}  // namespace triga::detail
