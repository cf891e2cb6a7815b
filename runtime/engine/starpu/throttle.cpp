#include "runtime/engine/starpu/throttle.hpp"

#include <starpu.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "runtime/engine/starpu/live_views.hpp"

namespace triga::detail {
namespace {

constexpr int pending_per_worker = 64;
constexpr int least_pending = 512;
/// Waking a worker takes longer than the usual gap between two batches of tasks.
constexpr double spin_seconds = 500e-6;
/// StarPU's own housekeeping, which we do not count, waits at most this long.
constexpr std::chrono::milliseconds nap{5};

}  // namespace

Throttle::~Throttle() {
  if (hook_ >= 0) starpu_progression_hook_deregister(hook_);
}

void Throttle::attach() {
  pollers_.resize(starpu_worker_get_count());
  limit_ = std::max(least_pending, pending_per_worker * static_cast<int>(pollers_.size()));
  const auto hook = [](void* self) {
    static_cast<Throttle*>(self)->poll();
    return 1U;
  };
  hook_ = starpu_progression_hook_register(hook, this);
}

void Throttle::keep_awake() {
  begin();
}

void Throttle::begin() {
  if (pending_ >= limit_) wait_until_at_most((limit_ - views_.held_back()) / 2);
  ++begun_;
  if (pending_++ == 0 && sleepers_ > 0) {
    const std::scoped_lock lock(mutex_);
    work_arrived_.notify_all();
  }
}

void Throttle::end() {
  if (--pending_ != awaited_) return;
  const std::scoped_lock lock(mutex_);
  work_drained_.notify_one();
}

void Throttle::wait_until_at_most(std::int64_t pending) {
  pending += views_.held_back();
  if (pending_ <= pending) return;
  std::unique_lock lock(mutex_);
  awaited_ = static_cast<int>(pending);
  work_drained_.wait(lock, [&] { return pending_ <= pending; });
  awaited_ = -1;
}

void Throttle::wait_until_idle() {
  while (!wait_until_idle(3600)) {
  }
}

bool Throttle::wait_until_idle(double seconds) {
  std::unique_lock lock(mutex_);
  awaited_ = 0;
  const bool idle =
      work_drained_.wait_for(lock, std::chrono::duration<double>(seconds), [&] { return pending_ == 0; });
  awaited_ = -1;
  return idle;
}

void Throttle::note_work(int worker) {
  pollers_[static_cast<std::size_t>(worker)] = {};
}

void Throttle::poll() {
  const int worker = starpu_worker_get_id();
  if (worker < 0) {
    std::this_thread::yield();
    return;
  }
  Poller& poller = pollers_[static_cast<std::size_t>(worker)];
  if (poller.fruitless_polls < 2) {
    ++poller.fruitless_polls;
    return;
  }
  // The submitting thread or MPI's may be waiting for this core.
  std::this_thread::yield();
  if (pending_ > 0) {
    poller.idle_since = -1;
  } else if (poller.idle_since < 0) {
    poller.idle_since = clock_.seconds();
  } else if (clock_.seconds() - poller.idle_since > spin_seconds) {
    std::unique_lock lock(mutex_);
    ++sleepers_;
    if (work_arrived_.wait_for(lock, nap, [&] { return pending_ > 0; })) poller.idle_since = -1;
    --sleepers_;
  }
}

}  // namespace triga::detail
