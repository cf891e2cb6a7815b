#include "runtime/checkpoint/checkpoint_policy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/comm/rank_communicator.hpp"
#include "runtime/engine/engine.hpp"
#include "runtime/error.hpp"
#include "runtime/runtime.hpp"

namespace triga {

CheckpointPolicy::CheckpointPolicy(Runtime& runtime)
    : runtime_(runtime), collective_call_(runtime.ranks().collective_calls()) {}

double CheckpointPolicy::interval(double cost) const {
  constexpr double shortest_usual_seconds = 60;
  return runtime_.engine()->options().checkpoint_seconds.value_or(
      std::max(shortest_usual_seconds, cheap_interval(cost)));
}

bool CheckpointPolicy::defer_stop() {
  if (deferral_) return false;
  deferral_.emplace();
  return true;
}

bool CheckpointPolicy::poll_stop() {
  if (runtime_.ranks().communicator().is_asked_to_stop(collective_call_, is_stop_requested()))
    has_seen_stop_ = true;
  return has_seen_stop_;
}

bool CheckpointPolicy::agree_on_stop() const {
  // The rank that was asked may have answered before the request came, and passed it on since.
  return runtime_.ranks().any(has_seen_stop_ || is_stop_requested());
}

void CheckpointPolicy::conclude(bool stops, std::string_view position) {
  deferral_.reset();
  if (!stops) return;
  throw Interrupted(fmt::format("interrupted{}; the same command goes on from the checkpoint in {}", position,
                                runtime_.engine()->options().checkpoint.value_or("").string()));
}

void CheckpointPolicy::limit_backlog(int tasks) const {
  runtime_.engine()->backend().wait_until_at_most(tasks);
}

}  // namespace triga
