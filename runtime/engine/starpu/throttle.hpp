#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <vector>

#include "runtime/support/stopwatch.hpp"

namespace triga::detail {

class LiveViews;

/// Counts the tasks, messages and host accesses under way. It holds submission back when there are many, and
/// puts the workers to sleep when there are none, where StarPU would have them spin.
class Throttle {
 public:
  explicit Throttle(const LiveViews& views) : views_(views) {}
  /// StarPU must have stopped, or a worker may still be inside `poll`.
  ~Throttle();
  Throttle(const Throttle&) = delete;
  Throttle& operator=(const Throttle&) = delete;

  /// Joins the polling loops of StarPU's workers, once they run.
  void attach();
  /// Keeps the workers awake from now on, so that they stop at once.
  void keep_awake();

  /// Called by the submitting thread, which it may block. The graph's memory therefore stays flat.
  void begin();
  /// Called by any thread, once per `begin`.
  void end();
  /// Tells that a worker has found work, so that it is not made to yield before its next task.
  void note_work(int worker);

  /// The calls of `begin` so far.
  [[nodiscard]] std::int64_t begun() const { return begun_; }
  /// How many may be under way.
  [[nodiscard]] int limit() const { return limit_; }
  /// Does not count those that a view holds back.
  void wait_until_at_most(std::int64_t pending);
  void wait_until_idle();
  /// Returns false if something is still under way after `seconds`.
  bool wait_until_idle(double seconds);

 private:
  struct alignas(64) Poller {
    int fruitless_polls = 0;
    double idle_since = -1;
  };

  /// Runs in every polling loop of StarPU.
  void poll();

  const LiveViews& views_;
  int limit_ = 0;
  std::int64_t begun_ = 0;
  std::atomic<int> pending_ = 0;
  std::atomic<int> sleepers_ = 0;
  /// The count at which the submitting thread wants to be woken, or -1.
  std::atomic<int> awaited_ = -1;
  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::condition_variable work_drained_;
  std::vector<Poller> pollers_;
  Stopwatch clock_;
  int hook_ = -1;
};

}  // namespace triga::detail
