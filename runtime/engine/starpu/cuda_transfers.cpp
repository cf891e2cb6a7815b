#include "runtime/engine/starpu/cuda_transfers.hpp"

#ifdef TRIGA_WITH_CUDA
#include <starpu.h>

#include "runtime/engine/starpu/cuda_run.hpp"
#include "runtime/engine/storage.hpp"
#include "runtime/error.hpp"
#include "runtime/machine/cuda_devices.hpp"
#include "runtime/support/log.hpp"

namespace triga::detail {

// A buffer that goes once to each GPU is not worth pinning.
CudaTransfers::CudaTransfers()
    : crossings_before_pinning_(8 + static_cast<int>(starpu_cuda_worker_get_count())) {
  for (unsigned node = 0; node < starpu_memory_nodes_get_numa_count(); ++node)
    starpu_malloc_on_node_set_default_flags(node, STARPU_MALLOC_COUNT);
}

CudaTransfers::~CudaTransfers() {
  for (auto& entry : rings_) on_cuda_device(entry.first.first, [&] { entry.second.reset(); });
}

void CudaTransfers::note_allocated(void* host, std::size_t bytes) {
  // Otherwise a download would spend most of its time on page faults.
  prefer_huge_pages(host, bytes);
  const std::scoped_lock lock(mutex_);
  buffers_.try_emplace(host);
}

void CudaTransfers::forget(void* host) {
  std::unique_lock lock(mutex_);
  const auto buffer = buffers_.extract(host);
  lock.unlock();
  if (const auto device = buffer ? buffer.mapped().pinned_by : std::nullopt)
    on_cuda_device(*device, [&] { cudaHostUnregister(host); });
}

bool CudaTransfers::cross(void* host, std::size_t bytes, int device) {
  const std::scoped_lock lock(mutex_);
  const auto found = buffers_.find(host);
  if (found == buffers_.end()) return false;
  HostBuffer& buffer = found->second;
  const bool is_due = buffer.crossings++ == crossings_before_pinning_;
  if (is_due && cudaHostRegister(host, bytes, cudaHostRegisterPortable) == cudaSuccess)
    buffer.pinned_by = device;
  return buffer.pinned_by.has_value();
}

StagingRing* CudaTransfers::ring_for(int device, bool is_upload) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = rings_.try_emplace({device, is_upload});
  try {
    if (is_new) entry->second = std::make_unique<StagingRing>(is_upload);
  } catch (const Error& error) {
    log::warning("{}, so a GPU's worker waits for its transfers", error.what());
  }
  return entry->second.get();
}

void CudaTransfers::copy(std::byte* to, std::byte* from, std::size_t bytes, bool is_upload, int device,
                         cudaStream_t stream) {
  // The worker waits for a copy of ordinary memory, but on an idle stream this much takes only microseconds.
  constexpr std::size_t small_bytes = 64 << 10;
  const bool is_direct = cross(is_upload ? from : to, bytes, device) ||
                         (bytes <= small_bytes && cudaStreamQuery(stream) == cudaSuccess);
  if (StagingRing* ring = is_direct ? nullptr : ring_for(device, is_upload))
    return ring->copy(to, from, bytes, stream);
  check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "start a copy");
}

}  // namespace triga::detail
#endif
