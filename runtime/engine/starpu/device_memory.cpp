#include "runtime/engine/starpu/device_memory.hpp"

#include <fmt/core.h>
#include <starpu.h>

#include <bit>
#include <utility>

#include "runtime/error.hpp"
#include "runtime/machine/cuda_devices.hpp"
#include "runtime/support/log.hpp"

namespace triga::detail {
namespace {

/// StarPU evicts between two attempts, so after this many it has nothing left to evict.
constexpr std::int64_t futile_refusals = 64;
/// A refused prefetch seldom lasts this long while no task runs.
constexpr double seconds_before_dropping = 0.02;
/// The other program may give the memory back.
constexpr double seconds_before_using_host = 0.5;

/// Main memory that the device's kernels can address, or 0. Call it on the device's own thread.
std::uintptr_t allocate_mapped(const Worker& worker, std::size_t bytes) {
  void* memory = nullptr;
  if (worker.statistics.kind == DeviceKind::opencl) {
    cl_context context = nullptr;
    starpu_opencl_get_context(worker.device, &context);
    memory = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, nullptr);
  } else {
#ifdef TRIGA_WITH_CUDA
    if (cudaHostAlloc(&memory, bytes, cudaHostAllocMapped | cudaHostAllocPortable) != cudaSuccess) return 0;
#endif
  }
  return std::bit_cast<std::uintptr_t>(memory);
}

void free_mapped(const Worker& worker, std::uintptr_t memory) {
  if (worker.statistics.kind == DeviceKind::opencl) {
    clReleaseMemObject(std::bit_cast<cl_mem>(memory));
  } else {
#ifdef TRIGA_WITH_CUDA
    on_cuda_device(worker.device, [&] { cudaFreeHost(std::bit_cast<void*>(memory)); });
#endif
  }
}

}  // namespace

std::uintptr_t DeviceMemory::take_from_device(std::size_t bytes, bool may_exceed_budget) {
  const std::size_t counted = starpu_memory_get_used(node_);
  const std::uintptr_t memory = starpu_malloc_on_node_flags(
      node_, bytes, STARPU_MALLOC_COUNT | (may_exceed_budget ? STARPU_MEMORY_OVERFLOW : 0));
  if (memory != 0) {
    refusals_ = 0;
  } else if (const std::size_t now = starpu_memory_get_used(node_); now > counted) {
    // StarPU goes on counting what the driver has refused, which would soon use the budget up.
    starpu_memory_deallocate(node_, now - counted);
#ifdef TRIGA_WITH_CUDA
    // Otherwise the running task would seem to have failed.
    if (worker().statistics.kind == DeviceKind::cuda) cudaGetLastError();
#endif
  }
  return memory;
}

std::uintptr_t DeviceMemory::take_from_host(std::size_t bytes) {
  if (std::cmp_greater(bytes, host_budget_ - bytes_on_host_)) return 0;
  const std::uintptr_t memory = allocate_mapped(worker(), bytes);
  if (memory == 0) return 0;
  if (!std::exchange(has_used_host_, true)) {
    log::warning("{} has no room for a task, so some of its data stays in main memory, which is slow",
                 worker().statistics.name);
  }
  on_host_.insert(memory);
  bytes_on_host_ += static_cast<std::int64_t>(bytes);
  refusals_ = 0;
  return memory;
}

bool DeviceMemory::drop_temporaries() {
  bool had_any = false;
  for (Worker* worker : workers_) had_any |= worker->drop_temporaries();
  return had_any;
}

std::uintptr_t DeviceMemory::allocate(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (const std::uintptr_t memory = take_from_device(bytes, false)) return memory;
  if (running_tasks_ > 0) return 0;
  if (refusals_++ == 0) since_first_refusal_ = {};
  if (refusals_ < futile_refusals) return 0;

  const double waited = since_first_refusal_.seconds();
  const bool is_known_full = has_used_host_ && std::cmp_less_equal(bytes, starpu_memory_get_available(node_));
  if (!is_known_full &&
      (waited < seconds_before_dropping || drop_temporaries() || waited < seconds_before_using_host))
    return 0;
  // The task fits in the budget, but perhaps not beside the gaps between small buffers.
  if (const std::uintptr_t memory = take_from_device(bytes, true)) return memory;
  if (const std::uintptr_t memory = take_from_host(bytes)) return memory;
  ranks_.record_failure(std::make_exception_ptr(Error(
      fmt::format("neither {} nor main memory has room for a buffer of {}; other programs may have taken it",
                  worker().statistics.name, format_bytes(static_cast<std::int64_t>(bytes))))));
  ranks_.abort();
}

void DeviceMemory::release(std::uintptr_t memory, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  refusals_ = 0;
  if (on_host_.erase(memory) == 0)
    return starpu_free_on_node_flags(node_, memory, bytes, STARPU_MALLOC_COUNT);
  bytes_on_host_ -= static_cast<std::int64_t>(bytes);
  free_mapped(worker(), memory);
}

std::shared_ptr<std::byte> DeviceMemory::allocate_temporary(std::size_t bytes, std::size_t task_bytes) {
  // StarPU aborts if OpenCL refuses the size.
  if (std::cmp_greater(bytes, worker().largest_buffer)) return nullptr;
  const bool fits =
      std::cmp_less_equal(bytes, starpu_memory_get_total(node_) - static_cast<starpu_ssize_t>(task_bytes));
  if (fits && std::cmp_greater(bytes, starpu_memory_get_available(node_))) {
    // StarPU has no call that makes room on a device, but tidying evicts until the count is within the
    // budget.
    starpu_memory_allocate(node_, bytes, STARPU_MEMORY_OVERFLOW);
    starpu_memchunk_tidy(node_);
    starpu_memory_deallocate(node_, bytes);
#ifdef TRIGA_WITH_CUDA
    // It may have served another GPU meanwhile.
    if (worker().statistics.kind == DeviceKind::cuda) starpu_cuda_set_device(worker().device);
#endif
  }
  const std::scoped_lock lock(mutex_);
  std::uintptr_t memory = fits ? take_from_device(bytes, true) : 0;
  if (memory == 0) memory = take_from_host(bytes);
  if (memory == 0) return nullptr;
  return {std::bit_cast<std::byte*>(memory),
          [this, memory, bytes](std::byte* /*memory*/) { release(memory, bytes); }};
}

void DeviceMemory::begin_task() {
  const std::scoped_lock lock(mutex_);
  ++running_tasks_;
  refusals_ = 0;
}

void DeviceMemory::end_task() {
  const std::scoped_lock lock(mutex_);
  --running_tasks_;
}

bool DeviceMemory::is_on_host(std::uintptr_t memory) const {
  const std::scoped_lock lock(mutex_);
  return on_host_.contains(memory);
}

}  // namespace triga::detail
