#include "runtime/checkpoint/checkpoint_policy.hpp"

#include "runtime/comm/rank_communicator.hpp"
#include "runtime/engine/engine.hpp"
#include "runtime/interruption.hpp"
#include "runtime/runtime.hpp"

namespace triga {

void wait_for_backlog(Runtime& runtime, int tasks) {
  runtime.engine()->backend().wait_until_at_most(tasks);
}

JointStop::JointStop(const Ranks& ranks) : ranks_(ranks), call_(ranks.collective_calls()) {}

bool JointStop::is_requested() const {
  return ranks_.communicator().is_asked_to_stop(call_, is_stop_requested());
}

}  // namespace triga
