#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "runtime/runtime.hpp"

namespace triga::perfmodels {

/// Something that runs codelets which are to be timed.
struct Workload {
  std::string name;
  /// Runs each of them a few times, on data of about so many bytes in all.
  std::function<void(Runtime&, std::int64_t)> exercise;
};

/// One workload on one kind of device.
struct Sweep {
  std::int32_t rank = 0;
  /// In the list that `calibrate` was given.
  std::int32_t workload = 0;
  DeviceKind kind = DeviceKind::cpu;
  std::int32_t sizes = 0;
  std::int64_t largest_tile = 0;
  double seconds = 0;
};

/// Collective. Each rank by itself runs the workloads on each kind of device that it has, with ever larger
/// tiles, until the next size would take it past its part of `seconds`. The runtime is then good for no other
/// work, and saves the models when it ends. Returns every rank's sweeps.
std::vector<Sweep> calibrate(Runtime& runtime, std::span<const Workload> workloads, double seconds);

/// The runtime's own codelets.
void exercise_runtime(Runtime& runtime, std::int64_t bytes);

}  // namespace triga::perfmodels
