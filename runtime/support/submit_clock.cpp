#include "runtime/support/submit_clock.hpp"

#include <algorithm>
#include <ctime>
#include <utility>

namespace triga::detail {
namespace {

thread_local double paused_seconds = 0;

double counted_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec) - paused_seconds;
}

}  // namespace

SubmitClock::Pause::Pause() : start_(counted_seconds()) {}

SubmitClock::Pause::~Pause() {
  paused_seconds += counted_seconds() - start_;
}

void SubmitClock::note_task() {
  if (!std::exchange(has_started_, true)) start_ = counted_seconds();
  has_new_tasks_ = true;
}

void SubmitClock::note_wait() {
  if (std::exchange(has_new_tasks_, false)) seconds_ = std::max(seconds_, counted_seconds() - start_);
}

}  // namespace triga::detail
