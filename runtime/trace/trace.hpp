#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace triga {

/// Times are in seconds since rank 0's runtime started, on its clock.
struct TaskEvent {
  double start = 0;
  float seconds = 0;
  /// What the model said just before the task ran.
  float predicted_seconds = 0;
  /// For its data to arrive, right before `start`.
  float waited_seconds = 0;
  float flops = 0;
  float bytes = 0;
  std::uint16_t codelet = 0;
  bool is_compute = false;
  std::int32_t worker = 0;

  [[nodiscard]] double end() const { return start + seconds; }
};

/// From the moment that its data was ready to the moment that it had been received.
struct MessageEvent {
  double start = 0;
  double end = 0;
  std::int64_t bytes = 0;
  std::int64_t target_rank = 0;
};

struct RankTrace {
  std::vector<std::string> codelets;
  /// By worker, and then by time.
  std::vector<TaskEvent> tasks;
  /// Those that this rank sent.
  std::vector<MessageEvent> messages;
  /// Events beyond the most that a rank keeps.
  std::int64_t dropped = 0;
  /// With the tasks' times as measured, no schedule of this rank's compute tasks is shorter than either.
  double longest_chain_seconds = 0;
  double work_bound_seconds = 0;
};

}  // namespace triga
