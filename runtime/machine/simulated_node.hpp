#pragma once

#include <cstdint>
#include <string>

namespace triga {

struct SimulatedDevice {
  std::string name;
  /// In double precision, per second.
  double peak_flops = 0;
  /// Of its memory, in bytes per second.
  double bandwidth = 0;
  std::int64_t memory = 0;
};

/// A machine that is known by its peak rates alone. It can only make dry runs.
struct SimulatedNode {
  int cores = 1;
  /// All of the cores together.
  SimulatedDevice cpu;
  int accelerators = 0;
  /// Each of them. They count as CUDA devices.
  SimulatedDevice accelerator;
};

}  // namespace triga
