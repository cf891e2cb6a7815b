#pragma once

#ifdef TRIGA_WITH_CUDA
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>

#include "runtime/engine/starpu/staging_ring.hpp"

namespace triga::detail {

/// Moves buffers between the host and CUDA GPUs. Pinning a buffer costs as much as several copies of it, so
/// it goes through a ring, until it has crossed the bus often. Any thread may call this.
class CudaTransfers {
 public:
  /// StarPU must be running, and must not have allocated any buffer.
  CudaTransfers();
  /// StarPU must have stopped.
  ~CudaTransfers();
  CudaTransfers(const CudaTransfers&) = delete;
  CudaTransfers& operator=(const CudaTransfers&) = delete;

  /// Only these buffers in main memory are ever pinned.
  void note_allocated(void* host, std::size_t bytes);
  /// Before it is freed.
  void forget(void* host);

  /// Starts a copy on a stream of the calling thread's GPU, whose number is `device`. Throws `Error` if CUDA
  /// refuses.
  void copy(std::byte* to, std::byte* from, std::size_t bytes, bool is_upload, int device,
            cudaStream_t stream);

 private:
  struct HostBuffer {
    std::int64_t crossings = 0;
    /// The GPU that was current then.
    std::optional<int> pinned_by;
  };

  /// Counts a crossing, and returns whether the buffer is pinned now.
  bool cross(void* host, std::size_t bytes, int device);
  /// Null if no memory can be pinned.
  StagingRing* ring_for(int device, bool is_upload);

  int crossings_before_pinning_;
  std::mutex mutex_;
  std::unordered_map<void*, HostBuffer> buffers_;
  std::map<std::pair<int, bool>, std::unique_ptr<StagingRing>> rings_;
};

}  // namespace triga::detail
#endif
