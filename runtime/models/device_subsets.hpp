#pragma once

// The modelled times of unlike workers, and which kinds of them take part in a row of tiles.

#include <array>
#include <span>
#include <vector>

#include "runtime/machine/worker.hpp"
#include "runtime/models/model_registry.hpp"

namespace triga::detail {

/// By how much longer a worker's tasks count when cores and GPUs share a row of tiles. A core's neighbours
/// wait their turn on the GPU, so a core without this slack would hold every round up.
double time_penalty(const Worker& worker, std::span<const Worker> workers);

inline constexpr double usual_tile_bytes = 8 << 20;

/// What each worker takes for a byte of such a task's buffers; infinite if it cannot run it. One size stands
/// for all, or the noise between the timings of two would choose the tiles.
std::vector<double> seconds_per_byte(ModelRegistry& models, const Codelet& codelet, double items_per_byte);

struct DeviceSubset {
  bool has_cores = false;
  bool has_accelerators = false;
};

/// From the simplest on.
inline constexpr std::array<DeviceSubset, 3> device_subsets{{{true, false}, {false, true}, {true, true}}};

/// The workers' `seconds`, made infinite for those left out, and with penalties if all take part.
std::vector<double> seconds_in_subset(std::vector<double> seconds, std::span<const Worker> workers,
                                      DeviceSubset subset);

}  // namespace triga::detail
