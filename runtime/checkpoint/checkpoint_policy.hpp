#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

#include "runtime/interruption.hpp"

namespace triga {

class Runtime;

/// When a run with checkpoints saves, and how it stops. Every rank makes it after the same collective call.
class CheckpointPolicy {
 public:
  explicit CheckpointPolicy(Runtime& runtime);

  /// The seconds between two savings that take `cost` seconds each: what the user asked for, or else a
  /// minute or `cheap_interval`, whichever is longer.
  [[nodiscard]] double interval(double cost) const;
  /// The interval at which such savings take a hundredth of the time.
  [[nodiscard]] static double cheap_interval(double cost) { return 100 * cost; }

  /// From now on a stop request waits for `conclude`. Returns false if it did so already.
  bool defer_stop();
  /// For ranks that work for long without a collective call: whether any was asked to stop. A request reaches
  /// the others within a fraction of a second, but only by asking. Any thread may ask.
  [[nodiscard]] bool poll_stop();
  /// Collective. Whether any rank was asked to stop.
  [[nodiscard]] bool agree_on_stop() const;
  /// For when all is saved. Ends the deferral, and throws `Interrupted` if the run `stops`. `position` is as
  /// " at step 5", or empty.
  void conclude(bool stops, std::string_view position = {});

  /// Returns once at most `tasks` of this rank's tasks are unfinished, so that a stop need not wait for more.
  void limit_backlog(int tasks) const;

 private:
  Runtime& runtime_;
  std::int64_t collective_call_;
  std::atomic<bool> has_seen_stop_ = false;
  std::optional<StopDeferral> deferral_;
};

}  // namespace triga
