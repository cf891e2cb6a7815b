#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "runtime/machine/worker.hpp"
#include "runtime/ranks.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::detail {

/// One accelerator's memory. StarPU retries a refused allocation for ever, and a task cannot be taken back
/// from its worker. So where evicting does not help, the buffer is put in main memory, which kernels reach
/// over the bus.
class DeviceMemory {
 public:
  /// `workers` are those of StarPU's memory `node`. It takes at most `host_budget` of main memory.
  DeviceMemory(unsigned node, std::vector<Worker*> workers, std::int64_t host_budget, Ranks& ranks)
      : node_(node), workers_(std::move(workers)), host_budget_(host_budget), ranks_(ranks) {}

  /// For StarPU. 0 asks it to evict and try again. Ends the job if neither memory has room.
  std::uintptr_t allocate(std::size_t bytes);
  void release(std::uintptr_t memory, std::size_t bytes);

  /// For the running task, whose own buffers have `task_bytes`. It counts toward the budget, and evicts to
  /// fit. Null if neither memory has room.
  std::shared_ptr<std::byte> allocate_temporary(std::size_t bytes, std::size_t task_bytes);

  /// A task is between these from when it has its buffers until its kernels have ended.
  void begin_task();
  void end_task();

  [[nodiscard]] bool is_on_host(std::uintptr_t memory) const;
  /// If so, this run's timings are not the device's.
  [[nodiscard]] bool has_used_host() const { return has_used_host_; }

 private:
  std::uintptr_t take_from_device(std::size_t bytes, bool may_exceed_budget);
  std::uintptr_t take_from_host(std::size_t bytes);
  /// Returns whether there were any.
  bool drop_temporaries();
  [[nodiscard]] const Worker& worker() const { return *workers_.front(); }

  unsigned node_;
  std::vector<Worker*> workers_;
  std::int64_t host_budget_;
  Ranks& ranks_;
  /// Recursive, since dropping a temporary releases it.
  mutable std::recursive_mutex mutex_;
  int running_tasks_ = 0;
  /// In a row, with no task running, and nothing allocated or released between them.
  std::int64_t refusals_ = 0;
  Stopwatch since_first_refusal_;
  std::set<std::uintptr_t> on_host_;
  std::int64_t bytes_on_host_ = 0;
  bool has_used_host_ = false;
};

}  // namespace triga::detail
