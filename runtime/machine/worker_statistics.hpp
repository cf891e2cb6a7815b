#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include "runtime/kernel/device_kind.hpp"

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

}  // namespace triga
