#pragma once

#include "runtime/engine/starpu/device_memory.hpp"
#include "runtime/launcher.hpp"
#include "runtime/machine/worker.hpp"

namespace triga::detail {

/// The `Launcher` of one task.
class WorkerLauncher final : public Launcher {
 public:
  /// A core has no `memory` and no `queue`.
  WorkerLauncher(Worker& worker, DeviceMemory* memory, const Launch& task, const CacheDirectory& cache,
                 void* queue)
      : worker_(worker), memory_(memory), task_(task), cache_(cache), queue_(queue) {}

  void start(const Codelet& codelet, const Launch& launch) override;
  Argument scratch(std::size_t bytes) override;
  BlockLimits block_limits() override;
  Argument table(std::span<const std::int32_t> numbers) override;

  /// Time that says nothing about the task's speed.
  [[nodiscard]] double compile_seconds() const { return compile_seconds_; }

 private:
  OpenClKernel& compiled(const Codelet& codelet);
  /// Throws `Error` if there is no room.
  std::shared_ptr<std::byte> allocate(std::size_t bytes);

  Worker& worker_;
  DeviceMemory* memory_;
  const Launch& task_;
  const CacheDirectory& cache_;
  void* queue_;
  double compile_seconds_ = 0;
};

}  // namespace triga::detail
