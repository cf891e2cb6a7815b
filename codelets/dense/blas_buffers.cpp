#include "codelets/dense/blas_buffers.hpp"

#include <condition_variable>
#include <mutex>
#include <optional>
#include <vector>

#include "codelets/dense/openblas.hpp"
#include "runtime/engine/resources.hpp"
#include "runtime/machine/address_space.hpp"

// OpenBLAS exports these, but its headers leave them out.
extern "C" void* blas_memory_alloc(int position);
extern "C" void blas_memory_free(void* buffer);

namespace triga::dense {
namespace {

/// Returns how many there are, or nothing if there is no limit.
std::optional<int> map_buffers() {
  const SharedLibrary& library = openblas();
  const auto space = AddressSpace::measure();
  if (!space) return std::nullopt;
  // With a margin for what other threads map meanwhile.
  space->require(blas_buffer_bytes + blas_buffer_bytes / 8, "OpenBLAS");
  const auto take = TRIGA_FIND(library, blas_memory_alloc);
  const auto give_back = TRIGA_FIND(library, blas_memory_free);
  std::vector<void*> buffers(space->blas_callers(running_cpu_workers()));
  for (void*& buffer : buffers) buffer = take(0);
  for (void* buffer : buffers) give_back(buffer);
  return static_cast<int>(buffers.size());
}

struct Pool {
  std::optional<int> free = map_buffers();
  std::mutex mutex;
  std::condition_variable freed;
};

Pool& pool() {
  static Pool buffers;
  return buffers;
}

}  // namespace

BlasBuffer::BlasBuffer() {
  Pool& buffers = pool();
  if (!buffers.free) return;
  std::unique_lock lock(buffers.mutex);
  buffers.freed.wait(lock, [&] { return buffers.free > 0; });
  --*buffers.free;
}

BlasBuffer::~BlasBuffer() {
  Pool& buffers = pool();
  if (!buffers.free) return;
  const std::scoped_lock lock(buffers.mutex);
  ++*buffers.free;
  buffers.freed.notify_one();
}

}  // namespace triga::dense
