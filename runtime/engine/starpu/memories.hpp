#pragma once

#include <starpu.h>

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "runtime/engine/starpu/cuda_transfers.hpp"
#include "runtime/engine/starpu/device_memory.hpp"

namespace triga::detail {

/// Beside accelerators, takes the allocation and the copying of buffers over from StarPU. Make it once StarPU
/// runs, and before the first buffer. It must outlive StarPU.
class Memories {
 public:
  Memories(std::span<Worker> workers, const Placement& placement, Ranks& ranks);
  ~Memories();
  Memories(const Memories&) = delete;
  Memories& operator=(const Memories&) = delete;

  /// Null for a core.
  [[nodiscard]] DeviceMemory* of_worker(int id) const { return by_worker_[static_cast<std::size_t>(id)]; }
  /// See `DeviceMemory`.
  [[nodiscard]] bool has_used_host() const;

 private:
  static starpu_ssize_t allocate(void* buffer, unsigned node);
  static void release(void* buffer, unsigned node);

  std::map<unsigned, DeviceMemory> by_node_;
  std::vector<DeviceMemory*> by_worker_;
  [[maybe_unused]] Ranks& ranks_;
  const starpu_data_interface_ops usual_ = starpu_interface_vector_ops;
#ifdef TRIGA_WITH_CUDA
  static int copy_on_stream(void* source, unsigned source_node, void* target, unsigned target_node,
                            cudaStream_t stream);

  starpu_data_copy_methods copy_methods_ = *usual_.copy_methods;
  /// Null without a CUDA worker.
  std::unique_ptr<CudaTransfers> transfers_;
#endif
};

}  // namespace triga::detail
