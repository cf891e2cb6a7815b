#pragma once

#include <span>
#include <string_view>
#include <tuple>

#include "runtime/host_task.hpp"

namespace triga {

/// Names a kind of task for `submit_on_core`. Like any codelet, it must outlive the runtime.
constexpr Codelet core_task(std::string_view name) {
  return {
      .name = name, .cost = {.flops_per_item = 1 << 16}, .cpu = [](const Launch&, const DeviceContext&) {}};
}

namespace detail {
void submit_core_work(Runtime& runtime, const Codelet& kind, double flops, HostWork work,
                      std::span<const Operand> operands);
void submit_urgent_task(Runtime& runtime, const Codelet& codelet, std::int64_t items,
                        std::span<const Operand> operands);
void drop_copies(Storage& storage);
bool stays_on_gpu(Storage& storage);
}  // namespace detail

/// Adds a task for computing that only a CPU core can do, such as a sparse elimination. Unlike a host task it
/// counts as compute time, goes before other ready tasks, and may use buffers that ranks share: all ranks
/// then submit it, and it runs on the owner of what it writes. With no CPU worker it runs here and now.
///
/// `work` gets a span for each buffer. What it refers to must outlive the task; see `submit_and_wait`.
template <class Work, class... Ts, Access... Modes>
void submit_on_core(Runtime& runtime, const Codelet& kind, double flops, Work work, Use<Ts, Modes>... uses) {
  detail::submit_core_work(
      runtime, kind, flops,
      [work = std::move(work)]([[maybe_unused]] const Launch& launch) {
        [[maybe_unused]] auto next = launch.arguments.begin();
        // Braces keep the order.
        std::apply(work, std::tuple{detail::elements_of<Ts, Modes>(*next++)...});
      },
      std::array<Operand, sizeof...(Ts)>{Operand(uses)...});
}

/// As `Runtime::submit`, for a task that many others wait for. It goes before other ready tasks.
template <class... Parameters, class... Values>
  requires(ArgumentFor<Values, Parameters> && ...)
void submit_urgent(Runtime& runtime, const Kernel<Parameters...>& kernel, const Values&... values) {
  const std::array operands{Operand(static_cast<typename detail::Given<Parameters>::Type>(values))...};
  detail::submit_urgent_task(runtime, *kernel.codelet, kernel.items, operands);
}

/// Collective. Frees the copies of `buffer` that other ranks were sent, once their tasks so far have run.
template <class T>
void drop_copies(const Buffer<T>& buffer) {
  detail::drop_copies(*buffer.storage());
}

/// While it lives, the kernels that are submitted run on the cores, or here and now if there is no CPU
/// worker. It is for light work between tasks that only a core can do, whose data would cross the bus at
/// every turn.
class OnCores {
 public:
  explicit OnCores(Runtime& runtime);
  ~OnCores();
  OnCores(const OnCores&) = delete;
  OnCores& operator=(const OnCores&) = delete;

 private:
  detail::Engine& engine_;
  bool was_on_cores_;
};

/// Whether the buffer's home is now a GPU. Without a home, whether any GPU works.
template <class T>
bool stays_on_gpu(const Buffer<T>& buffer) {
  return detail::stays_on_gpu(*buffer.storage());
}

/// What a solver may know of the workers, to choose the grain of its tasks.
struct WorkerMix {
  int cores = 0;
  int gpus = 0;
  /// The GPUs, and OpenCL devices that are cores.
  int accelerators = 0;
};

WorkerMix worker_mix(const Runtime& runtime);

}  // namespace triga
