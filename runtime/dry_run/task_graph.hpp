#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "runtime/kernel/device_kind.hpp"
#include "runtime/kernel/language.hpp"

namespace triga {

/// One thing that the submitting thread of a rank does.
struct GraphStep {
  static constexpr std::int32_t any_worker = -1;

  enum class Kind : std::uint8_t {
    /// A fence is a task that no device runs.
    task,
    send,
    receive,
    /// Waits until the buffer can be used in main memory.
    host_access,
    /// The buffer is not used again.
    release,
    /// Waits for the other ranks.
    collective,
    /// Waits for every task and message.
    wait,
    /// Follows a `wait`, and ends a stretch of the run whose time counts `weight` times, which may be
    /// negative.
    lap,
    /// Brings the buffer to main memory, without waiting for it.
    fetch,
  };
  struct Use {
    std::int32_t buffer;
    Access mode;
  };

  Kind kind = Kind::task;
  std::vector<Use> uses;
  /// Of a task, by `DeviceKind`; 0 where it cannot run.
  std::array<double, device_kinds.size()> seconds{};
  bool is_compute = false;
  /// The one that must run it.
  std::int32_t worker = any_worker;
  /// Of a message.
  std::int32_t other_rank = 0;
  std::int64_t tag = 0;
  double weight = 1;
  /// Of a task. Among those that are ready, the higher go first.
  std::int32_t priority = 0;
};

/// What one rank would do, with each task's time as its performance models predict it.
struct TaskGraph {
  std::vector<DeviceKind> workers;
  std::string scheduler;
  std::int64_t device_memory = 0;
  std::vector<std::int64_t> buffer_bytes;
  std::vector<GraphStep> steps;
  /// The most that the buffers take at once.
  std::int64_t peak_bytes = 0;
  std::int64_t memory_budget = 0;
  /// Codelets whose times are guessed from their flops and bytes, because a device has never timed them.
  std::set<std::string> untimed;
};

}  // namespace triga
