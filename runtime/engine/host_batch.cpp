#include "runtime/engine/host_batch.hpp"

namespace triga {

void HostBatch::run(Runtime& runtime, const std::function<void(HostBatch&)>& submit) {
  HostBatch batch(runtime);
  try {
    submit(batch);
  } catch (...) {
    batch.keep_failure(batch.submitted_);
  }
  const HostView after_readers(update(batch.token_));
  if (batch.failure_) std::rethrow_exception(batch.failure_);
}

void HostBatch::submit_with(std::vector<Operand> operands, detail::HostWork work) {
  operands.emplace_back(read(token_));
  // A task that threw would spoil the runtime, where bad input should only end the call.
  auto guarded = [this, task = submitted_++, work = std::move(work)](const Launch& launch) {
    try {
      work(launch);
    } catch (...) {
      keep_failure(task);
    }
  };
  detail::submit_host_work(runtime_, std::move(guarded), operands);
}

void HostBatch::keep_failure(std::int64_t task) {
  const std::scoped_lock lock(mutex_);
  if (failure_ && failed_task_ < task) return;
  failure_ = std::current_exception();
  failed_task_ = task;
}

}  // namespace triga
