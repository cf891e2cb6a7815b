#pragma once

#ifdef TRIGA_WITH_CUDA
#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <memory>
#include <mutex>

namespace triga::detail {

/// A few pinned buffers through which ordinary memory crosses one GPU's bus in one direction. The driver's
/// thread fills or empties one while another is on the bus, so the worker waits for neither.
class StagingRing {
 public:
  /// On the calling thread's GPU. Throws `Error` if CUDA refuses.
  explicit StagingRing(bool is_upload);

  /// The copy is complete once `bus` has run what it holds now. Throws `Error` if CUDA refuses.
  void copy(std::byte* to, const std::byte* from, std::size_t bytes, cudaStream_t bus);

 private:
  struct Slot {
    std::shared_ptr<std::byte> memory;
    std::shared_ptr<CUevent_st> filled;
    std::shared_ptr<CUevent_st> emptied;
  };

  /// Copying it takes far longer than waking the driver's thread.
  static constexpr std::size_t slot_bytes = std::size_t{4} << 20;

  void enqueue(std::byte* to, const std::byte* from, std::size_t bytes, cudaStream_t stream) const;

  bool is_upload_;
  std::mutex mutex_;
  std::array<Slot, 3> slots_;
  std::size_t turns_ = 0;
  /// Orders the host's copies.
  std::shared_ptr<CUstream_st> host_;
};

}  // namespace triga::detail
#endif
