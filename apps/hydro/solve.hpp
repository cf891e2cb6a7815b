#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>

#include "apps/hydro/snapshot.hpp"

namespace triga::hydro {

/// What a dry run takes without `max_cycles`, for each zone along the longest axis.
inline constexpr std::int64_t assumed_cycles_per_zone = 5;

struct Options {
  /// The run stops there, if that is before the end time.
  std::int64_t max_cycles = std::numeric_limits<std::int64_t>::max();
  /// Checkpoints also hold the state at each output time, and a run that goes on from one shows the observer
  /// those again.
  bool keeps_series = false;
};

struct Result {
  std::int64_t cycles = 0;
  /// Attempts whose step proved too long.
  std::int64_t repeated_cycles = 0;
  double time = 0;
  /// Zones that end with an inverted corner.
  std::int64_t folded_zones = 0;
  /// Zones all of whose nodes the remap may move.
  std::int64_t relaxed_zones = 0;
  /// Relative to the start, and counting what has escaped.
  double mass_change = 0;
  double energy_change = 0;
  /// The shares that have left a fixed mesh through its free boundaries.
  double mass_escaped = 0;
  double energy_escaped = 0;
  double setup_seconds = 0;
  /// Where and when the mesh tangled, and what to try. Empty if it did not.
  std::string failure;
  /// The cycle of the checkpoint that the run went on from, if any.
  std::optional<std::int64_t> resumed_from;
  /// In a dry run, what each worker would keep beside the tiles.
  std::int64_t scratch_bytes = 0;
};

/// Called on every rank at the start, at each output time, and with the last state.
using Observer = std::function<void(const Snapshot&)>;

/// Collective.
Result solve(Runtime& runtime, const Problem& problem, const Options& options = {},
             const Observer& observer = {});

}  // namespace triga::hydro
