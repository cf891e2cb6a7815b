#include "runtime/engine/work_memory.hpp"

#include <malloc.h>
#include <starpu.h>
#include <sys/mman.h>

#include "runtime/engine/engine.hpp"
#include "runtime/engine/storage.hpp"
#include "runtime/runtime.hpp"
#include "runtime/support/guest_mode.hpp"
#include "runtime/support/numbers.hpp"

namespace triga {
namespace {

void set_heap([[maybe_unused]] int mapped_from, [[maybe_unused]] int kept, [[maybe_unused]] int padding) {
#ifdef __GLIBC__
  // NOLINTBEGIN(concurrency-mt-unsafe)
  mallopt(M_MMAP_THRESHOLD, mapped_from);
  mallopt(M_TRIM_THRESHOLD, kept);
  mallopt(M_TOP_PAD, padding);
  // NOLINTEND(concurrency-mt-unsafe)
#endif
}

}  // namespace

MemoryReuse::MemoryReuse(const Runtime* runtime)
    : is_active_(runtime != nullptr && !detail::is_guest() && !runtime->engine()->options().memory &&
                 !detail::variable("MALLOC_MMAP_THRESHOLD_")) {
  if (!is_active_) return;
  // The padding leaves room for huge pages ahead of the heap's top.
  set_heap(32 * mebibyte, 1024 * mebibyte, 64 * mebibyte);
  // StarPU would keep a freed tile for another of just that size, which may never come. Pinned memory is
  // worth it.
  starpu_interface_vector_ops.dontcache = starpu_cuda_worker_get_count() == 0 ? 1 : 0;
}

MemoryReuse::~MemoryReuse() {
  if (!is_active_) return;
  starpu_interface_vector_ops.dontcache = 0;
  // The session's threshold, and glibc's defaults.
  set_heap(256 * kibibyte, 128 * kibibyte, 128 * kibibyte);
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void make_room(Runtime& runtime, std::int64_t bytes) {
  runtime.engine()->backend().make_room(bytes);
}

std::shared_ptr<double> allocate_doubles(std::int64_t count) {
  const auto size = static_cast<std::size_t>(count);
  double* array = std::allocator<double>().allocate(size);
  if (size * sizeof(double) >= std::size_t{4} * mebibyte) expect_large_arrays({array, size});
  return {array, [size](double* first) { std::allocator<double>().deallocate(first, size); }};
}

void expect_large_arrays(std::span<double> array) {
  using detail::huge_page_bytes;
  const std::uintptr_t first =
      reinterpret_cast<std::uintptr_t>(array.data()) / huge_page_bytes * huge_page_bytes;
  // It is only advice, and is taken for as much of the range as is mapped.
  madvise(reinterpret_cast<void*>(first), (array.size_bytes() / huge_page_bytes + 4) * huge_page_bytes,
          MADV_HUGEPAGE);
}

}  // namespace triga
