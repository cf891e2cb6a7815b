#pragma once

#include <cstdint>

#include "runtime/support/stopwatch.hpp"

namespace triga::detail {

class Engine;

/// Picks, among the rounds of a loop, those after which the ranks confer. Their clocks differ, so they count
/// rounds, and agree on the count at each synchronisation.
class SyncPoints {
 public:
  /// `seconds` are wanted between two synchronisations.
  SyncPoints(Engine& engine, double seconds) : engine_(engine), seconds_(seconds) {}

  /// Collective. Ends a round, and returns whether a synchronisation has begun. It then waits for the work
  /// from before the last synchronisation: no worker idles, and yet all that is submitted can be finished
  /// soon.
  bool end_round();

 private:
  Engine& engine_;
  double seconds_;
  Stopwatch window_;
  std::int64_t rounds_ = 0;
  std::int64_t window_rounds_ = 1;
  std::int64_t begun_before_ = 0;
};

}  // namespace triga::detail
