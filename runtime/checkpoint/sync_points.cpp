#include "runtime/checkpoint/sync_points.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/all_reduce.hpp"
#include "runtime/engine/engine.hpp"

namespace triga::detail {

bool SyncPoints::end_round() {
  Ranks& ranks = engine_.ranks();
  if (++rounds_ < window_rounds_ && (ranks.count() > 1 || window_.seconds() < 2 * seconds_)) return false;
  const std::int64_t begun = engine_.backend().submitted();
  engine_.backend().wait_until_at_most(begun - std::exchange(begun_before_, begun));
  // The time is that of the window before, so the count may only grow slowly.
  const double seconds = from_first(ranks, std::exchange(window_, {}).seconds());
  const auto rounds = static_cast<double>(std::exchange(rounds_, 0));
  window_rounds_ = std::llround(std::clamp(rounds * std::sqrt(seconds_ / seconds), 1.0, 1.5 * rounds));
  return true;
}

}  // namespace triga::detail
