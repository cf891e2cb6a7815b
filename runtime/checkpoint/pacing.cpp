#include "runtime/checkpoint/pacing.hpp"

#include "runtime/comm/mpi_communicator.hpp"
#include "runtime/comm/watchdog.hpp"
#include "runtime/engine/engine.hpp"
#include "runtime/interruption.hpp"
#include "runtime/runtime.hpp"

namespace triga {

void wait_for_backlog(Runtime& runtime, int tasks) {
  runtime.engine()->activity.wait_until_at_most(tasks);
}

JointStop::JointStop(const Ranks& ranks) : ranks_(ranks), call_(ranks.collective_calls()) {}

bool JointStop::is_requested() const {
  if (ranks_.communicators() == nullptr) return is_stop_requested();
  detail::Watchdog& watchdog = *ranks_.communicators()->watchdog;
  if (is_stop_requested()) watchdog.ask_to_stop(call_);
  return watchdog.is_asked_to_stop(call_);
}

}  // namespace triga
