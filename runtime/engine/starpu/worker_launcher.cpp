#include "runtime/engine/starpu/worker_launcher.hpp"

#include <fmt/core.h>
#include <starpu.h>

#include <bit>
#include <cstring>
#include <utility>

#include "runtime/engine/starpu/cuda_run.hpp"
#include "runtime/error.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::detail {

OpenClKernel& WorkerLauncher::compiled(const Codelet& codelet) {
  if (const auto found = worker_.compiled.find(&codelet); found != worker_.compiled.end())
    return found->second;
  const Stopwatch watch;
  cl_context context = nullptr;
  cl_device_id device = nullptr;
  starpu_opencl_get_context(worker_.device, &context);
  starpu_opencl_get_device(worker_.device, &device);
  const auto added =
      worker_.compiled.try_emplace(&codelet, codelet, context, device, cache_.folder("kernels"));
  compile_seconds_ += watch.seconds();
  return added.first->second;
}

void WorkerLauncher::start(const Codelet& codelet, const Launch& launch) {
  const DeviceKind kind = worker_.statistics.kind;
  const auto function = kind == DeviceKind::cpu    ? codelet.cpu
                        : kind == DeviceKind::cuda ? codelet.cuda
                                                   : codelet.opencl;
  if (function != nullptr) return function(launch, {.queue = queue_, .launcher = this});
  if (!codelet.runs_on(kind)) throw Error(fmt::format("{} cannot run on {}", codelet.name, name_of(kind)));
  compiled(codelet).enqueue(launch, static_cast<cl_command_queue>(queue_));
}

std::shared_ptr<std::byte> WorkerLauncher::allocate(std::size_t bytes) {
  std::shared_ptr<std::byte> made;
  if (memory_ != nullptr) {
    std::size_t task_bytes = 0;
    for (const Argument& argument : task_.arguments) task_bytes += argument.is_buffer ? argument.bytes : 0;
    made = memory_->allocate_temporary(bytes, task_bytes);
  } else {
    // Not counted against StarPU's limit, which cached tiles may have used up.
    const unsigned node = starpu_worker_get_local_memory_node();
    if (const std::uintptr_t memory = starpu_malloc_on_node_flags(node, bytes, 0)) {
      made.reset(std::bit_cast<std::byte*>(memory),
                 [=](std::byte* /*memory*/) { starpu_free_on_node_flags(node, memory, bytes, 0); });
    }
  }
  if (made) return made;
  throw Error(fmt::format("{} has no room for {} of temporaries; give a smaller tile size",
                          worker_.statistics.name, format_bytes(static_cast<std::int64_t>(bytes))));
}

Argument WorkerLauncher::scratch(std::size_t bytes) {
  if (bytes > worker_.scratch_bytes) {
    // The task before may still be using the smaller one.
    wait_for_cuda_kernels(worker_);
    worker_.scratch.reset();
    worker_.scratch_bytes = 0;
    worker_.scratch = allocate(bytes);
    worker_.scratch_bytes = bytes;
  }
  return {.bits = std::bit_cast<std::uintptr_t>(worker_.scratch.get()), .bytes = bytes, .is_buffer = true};
}

BlockLimits WorkerLauncher::block_limits() {
  if (worker_.statistics.kind == DeviceKind::cuda) return cuda_block_limits();
  if (is_core(worker_)) return {};
  cl_device_id device = nullptr;
  starpu_opencl_get_device(worker_.device, &device);
  // Drivers keep a little for the kernel's arguments.
  constexpr std::size_t kept = 1 << 10;
  return {.shared_bytes = device_number(device, CL_DEVICE_LOCAL_MEM_SIZE) - kept,
          .multiprocessors = static_cast<std::int32_t>(device_number(device, CL_DEVICE_MAX_COMPUTE_UNITS))};
}

Argument WorkerLauncher::table(std::span<const std::int32_t> numbers) {
  constexpr std::size_t most_tables = 4096;
  if (is_core(worker_)) return Launcher::table(numbers);
  const std::size_t bytes = numbers.size_bytes();
  std::vector key(numbers.begin(), numbers.end());
  auto found = worker_.tables.find(key);
  if (found == worker_.tables.end()) {
    if (worker_.tables.size() == most_tables) {
      wait_for_cuda_kernels(worker_);
      worker_.tables.clear();
    }
    const std::shared_ptr<std::byte> copy = allocate(bytes);
    const auto memory = std::bit_cast<std::uintptr_t>(copy.get());
    if (worker_.statistics.kind == DeviceKind::cuda && memory_->is_on_host(memory)) {
      std::memcpy(copy.get(), numbers.data(), bytes);
    } else {
      starpu_interface_copy(std::bit_cast<std::uintptr_t>(numbers.data()), 0, STARPU_MAIN_RAM, memory, 0,
                            starpu_worker_get_local_memory_node(), bytes, nullptr);
    }
    found = worker_.tables.emplace(std::move(key), copy).first;
  }
  return {.bits = std::bit_cast<std::uintptr_t>(found->second.get()), .bytes = bytes, .is_buffer = true};
}

}  // namespace triga::detail
