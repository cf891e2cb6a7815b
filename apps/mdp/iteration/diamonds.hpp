#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "runtime/support/index_range.hpp"

namespace triga::mdp {

/// Diamond tiling of a run of sweeps, for states whose successors lie within `reach` of them.
///
/// The states are cut into bands. A task sweeps its band several times, and keeps `reach` further from each
/// end every time, so that it needs nothing of its neighbours. In the next round the cuts lie midway: a task
/// first fills the gap around an old cut, and then narrows in the same way. No value is computed twice, and
/// two vectors that take turns hold all that is still needed. The states count as a ring, which keeps the
/// tasks equal.
class Diamonds {
 public:
  using Visit = std::function<void(std::int64_t sweep, IndexRange states)>;

  Diamonds() = default;
  /// `cuts` ascend from 0 to the number of states. If those in between and `reach` are multiples of `grain`,
  /// so are all the ranges. Otherwise `reach` must be at least the number of states.
  Diamonds(std::vector<std::int64_t> cuts, std::int64_t reach, std::int64_t grain);

  [[nodiscard]] std::int64_t bands() const { return std::ssize(cuts_) - 1; }
  [[nodiscard]] IndexRange band(std::int64_t index) const;
  /// The sweeps in a round.
  [[nodiscard]] std::int64_t depth() const { return depth_; }
  [[nodiscard]] std::int64_t rounds(std::int64_t sweeps) const;

  /// About how many values one task computes.
  [[nodiscard]] std::int64_t area(std::int64_t sweeps, std::int64_t round, std::int64_t band) const;
  /// Visits the work of one task, in a valid order. Where that keeps rows in the cache, its sweeps follow
  /// each other through the band, `stride` states at a time.
  void walk(std::int64_t sweeps, std::int64_t round, std::int64_t band, std::int64_t stride,
            const Visit& visit) const;

 private:
  [[nodiscard]] IndexRange sweeps_in(std::int64_t sweeps, std::int64_t round) const;
  /// Up to twice round the ring.
  [[nodiscard]] IndexRange states_in(std::int64_t sweep, std::int64_t round, std::int64_t band) const;
  [[nodiscard]] std::int64_t middle(std::int64_t band) const;

  /// The last is the length of the ring, in whole grains.
  std::vector<std::int64_t> cuts_{0};
  std::int64_t states_ = 0;
  std::int64_t reach_ = 0;
  std::int64_t grain_ = 1;
  std::int64_t depth_ = 1;
  /// With one band, or one sweep in a round, nothing narrows and the cuts stay.
  bool narrows_ = false;
};

}  // namespace triga::mdp
