#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/options.hpp"

namespace triga {

struct WorkerStatistics {
  DeviceKind kind = DeviceKind::cpu;
  std::string name;
  /// The hardware threads that it may run on.
  std::vector<int> threads;
  /// Of the memory that it computes in.
  std::int64_t memory_budget = 0;
  std::int64_t tasks = 0;
  /// Time inside kernels.
  double busy_seconds = 0;
};

/// One rank's resources, and what it has done since the runtime started.
struct RankStatistics {
  std::string host;
  std::string topology;
  std::string instruction_set;
  std::int64_t node_memory = 0;
  std::int64_t memory_budget = 0;
  std::vector<WorkerStatistics> workers;

  /// Wall time from the start of the first task to the end of the last.
  double compute_seconds = 0;
  std::int64_t device_bytes = 0;
  std::int64_t disk_bytes = 0;
  /// Tiles and parts of vectors that this rank sent.
  std::int64_t network_bytes = 0;
  std::int64_t peak_memory = 0;
  /// How often its share of the work has changed.
  std::int64_t migrations = 0;
};

}  // namespace triga
