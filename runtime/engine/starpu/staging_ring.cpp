#include "runtime/engine/starpu/staging_ring.hpp"

#ifdef TRIGA_WITH_CUDA
#include <algorithm>
#include <cstring>

#include "runtime/engine/starpu/cuda_run.hpp"

namespace triga::detail {

StagingRing::StagingRing(bool is_upload) : is_upload_(is_upload) {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream");
  host_.reset(stream, cudaStreamDestroy);
  for (Slot& slot : slots_) {
    void* memory = nullptr;
    check_cuda(cudaHostAlloc(&memory, slot_bytes, cudaHostAllocDefault), "pin memory");
    slot.memory.reset(static_cast<std::byte*>(memory), cudaFreeHost);
    slot.filled = make_cuda_event(cudaEventDisableTiming);
    slot.emptied = make_cuda_event(cudaEventDisableTiming);
  }
}

void StagingRing::enqueue(std::byte* to, const std::byte* from, std::size_t bytes,
                          cudaStream_t stream) const {
  if (stream != host_.get())
    return check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "start a copy");
  struct Piece {
    std::byte* to;
    const std::byte* from;
    std::size_t bytes;
  };
  const auto run = [](void* argument) {
    const std::unique_ptr<Piece> piece(static_cast<Piece*>(argument));
    std::memcpy(piece->to, piece->from, piece->bytes);
  };
  check_cuda(cudaLaunchHostFunc(stream, run, std::make_unique<Piece>(Piece{to, from, bytes}).release()),
             "start a copy");
}

void StagingRing::copy(std::byte* to, const std::byte* from, std::size_t bytes, cudaStream_t bus) {
  const auto wait = [](cudaStream_t stream, const std::shared_ptr<CUevent_st>& event) {
    check_cuda(cudaStreamWaitEvent(stream, event.get(), 0), "order two copies");
  };
  const std::scoped_lock lock(mutex_);
  cudaStream_t filler = is_upload_ ? host_.get() : bus;
  cudaStream_t emptier = is_upload_ ? bus : host_.get();
  for (std::size_t done = 0; done < bytes; done += slot_bytes) {
    const std::size_t piece = std::min(slot_bytes, bytes - done);
    const Slot& slot = slots_.at(turns_++ % slots_.size());
    wait(filler, slot.emptied);
    enqueue(slot.memory.get(), from + done, piece, filler);
    check_cuda(cudaEventRecord(slot.filled.get(), filler), "record an event");
    wait(emptier, slot.filled);
    enqueue(to + done, slot.memory.get(), piece, emptier);
    check_cuda(cudaEventRecord(slot.emptied.get(), emptier), "record an event");
    if (!is_upload_ && done + piece == bytes) wait(bus, slot.emptied);
  }
}

}  // namespace triga::detail
#endif
