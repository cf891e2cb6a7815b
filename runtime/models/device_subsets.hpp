#pragma once

// Dealing tiles out among unlike workers, by their modelled times.

#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "runtime/machine/worker.hpp"
#include "runtime/models/model_registry.hpp"

namespace triga::detail {

/// The time of a worker that takes no part.
inline constexpr double never = std::numeric_limits<double>::infinity();

/// By how much longer a worker's tasks count when cores and GPUs share a row of tiles. A core's neighbours
/// wait their turn on the GPU, so a core without this slack would hold every round up.
double time_penalty(const Worker& worker, std::span<const Worker> workers);

inline constexpr double usual_tile_bytes = 8 << 20;

/// What each worker takes for a byte of such a task's buffers; infinite if it cannot run it. One size stands
/// for all, or the noise between the timings of two would choose the tiles.
std::vector<double> seconds_per_byte(ModelRegistry& models, const Codelet& codelet, double items_per_byte);

/// When the last of `tasks` equal tasks ends, if each goes to the worker that would end it first. `seconds`
/// is one task's time on each worker, and `counts` gets the number that each is given.
double deal_tasks(std::span<const double> seconds, std::int64_t tasks, std::vector<std::int64_t>& counts);

/// The least time for which `fits` is true, to a small fraction. It must be true of `enough`.
template <class Fits>
double least_time(double enough, Fits fits) {
  double too_little = 0;
  for (int halving = 0; halving < 40; ++halving) {
    const double middle = (too_little + enough) / 2;
    (fits(middle) ? enough : too_little) = middle;
  }
  return enough;
}

/// Whether the cores and whether the accelerators take part, from the simplest choice on.
inline constexpr std::array<std::pair<bool, bool>, 3> line_ups{{{true, false}, {false, true}, {true, true}}};

/// The workers' `seconds` in a line-up: infinite for those left out, and with handicaps if all take part.
std::vector<double> lined_up(std::vector<double> seconds, std::span<const Worker> workers,
                             std::pair<bool, bool> line_up);

}  // namespace triga::detail
