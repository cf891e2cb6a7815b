#pragma once

#include <memory>
#include <optional>

#include "runtime/launcher.hpp"
#include "runtime/machine/worker.hpp"

struct CUevent_st;  // NOLINT(readability-identifier-naming)

namespace triga::detail {

/// A task's kernels on the calling CUDA worker's stream. The worker does not wait for them, because it is
/// also the only thread that can move data to and from its device.
class CudaRun {
 public:
  /// Throws `Error` if a kernel cannot be started.
  CudaRun(Worker& worker, const Codelet& codelet, const Launch& launch, const CacheDirectory& cache);

  /// Once the kernels have ended: their time on the device, unless that includes loading their code.
  [[nodiscard]] std::optional<double> seconds() const;

 private:
  std::shared_ptr<CUevent_st> start_;
  std::shared_ptr<CUevent_st> end_;
  bool is_first_;
};

/// Waits for the kernels that the calling worker has started, if it is a CUDA worker.
void wait_for_cuda_kernels(const Worker& worker);

/// Of the calling worker's GPU.
BlockLimits cuda_block_limits();

}  // namespace triga::detail
