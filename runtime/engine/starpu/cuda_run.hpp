#pragma once

#ifdef TRIGA_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

#include <memory>
#include <string_view>

#include "runtime/engine/starpu/device_memory.hpp"
#include "runtime/launcher.hpp"
#include "runtime/machine/worker.hpp"

struct CUevent_st;  // NOLINT(readability-identifier-naming)

namespace triga::detail {

/// A task's kernels on the calling CUDA worker's stream. The worker does not wait for them, because it is
/// also the only thread that can move data to and from its device.
class CudaRun {
 public:
  /// Throws `Error` if a kernel cannot be started.
  CudaRun(Worker& worker, DeviceMemory& memory, const Codelet& codelet, const Launch& launch,
          const CacheDirectory& cache);

  /// Once the kernels have ended: their time on the device.
  [[nodiscard]] double seconds() const;
  /// Whether that includes loading their code.
  [[nodiscard]] bool has_loaded_code() const { return is_first_; }

 private:
  std::shared_ptr<CUevent_st> start_;
  std::shared_ptr<CUevent_st> end_;
  bool is_first_;
};

#ifdef TRIGA_WITH_CUDA
/// Throws `Error` unless `status` is success.
void check_cuda(cudaError_t status, std::string_view action);
std::shared_ptr<CUevent_st> make_cuda_event(unsigned flags);
#endif

/// Waits for the kernels that the calling worker has started, if it is a CUDA worker.
void wait_for_cuda_kernels(const Worker& worker);

/// Of the calling worker's GPU.
BlockLimits cuda_block_limits();

}  // namespace triga::detail
