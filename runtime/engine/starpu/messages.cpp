#include "runtime/engine/starpu/messages.hpp"
#include <starpu_mpi.h>
#include <algorithm>
#include <array>
#include <exception>
#include "runtime/comm/mpi_communicator.hpp"

namespace triga::detail {
namespace {

void end_message(void* throttle) {
  static_cast<Throttle*>(throttle)->end();
}

struct RecordedSend {
  Recorder& recorder;
  Throttle& throttle;
  std::shared_ptr<Lineage> data;
  MessageEvent event;
};

void end_recorded_send(void* argument) {
  const std::unique_ptr<RecordedSend> send(static_cast<RecordedSend*>(argument));
  send->event.end = send->recorder.now();
  send->recorder.add_message(*send->data, send->event);
  send->throttle.end();
}

}  // namespace

void Messages::send(Storage& storage, int rank, std::int64_t tag) {
  starpu_data_handle_t handle = buffers_.handle_of(storage);
  buffers_.admit(std::array{LiveViews::Use{handle, Access::read}});
  bytes_sent_ += storage.bytes();
  void* argument = &throttle_;
  if (recorder_ != nullptr) {
    const MessageEvent event{.start = recorder_->now(), .bytes = storage.bytes(), .target_rank = rank};
    argument = std::make_unique<RecordedSend>(
                   RecordedSend{*recorder_, throttle_, StarpuBuffer::of(storage).traced(), event})
                   .release();
  }
  throttle_.begin();
  // Synchronous, so that a rank which only sends cannot run ahead and fill the receiver's memory.
  starpu_mpi_issend_detached(handle, rank, tag, MpiCommunicator::of(ranks_).tasks(),
                             recorder_ != nullptr ? end_recorded_send : end_message, argument);
}

void Messages::receive(Storage& storage, int rank, std::int64_t tag) {
  starpu_data_handle_t handle = buffers_.handle_of(storage);
  buffers_.admit(std::array{LiveViews::Use{handle, Access::write}});
  throttle_.begin();
  starpu_mpi_irecv_detached(handle, rank, tag, MpiCommunicator::of(ranks_).tasks(), end_message, &throttle_);
}

bool Messages::note_copy(Storage& storage, int runner) {
  starpu_data_handle_t handle = buffers_.handle_of(storage);
  if (ranks_.rank() == runner)
    return starpu_mpi_cached_receive_set(handle) == 0 || !copies_.is_current(storage.owner());
  const bool is_current = !StarpuBuffer::of(storage).current_copies.insert(runner).second;
  if (starpu_mpi_cached_send_set(handle, runner) == 0) return true;
  copies_.tell(runner, is_current);
  return !is_current;
}

void Messages::log_task(const Codelet& codelet, std::span<const Operand> operands, int runner) {
  if (ranks_.count() == 1) return;
  bool involves_others = false;
  std::uint64_t shared = 0;
  for (const Operand& operand : operands) {
    if (operand.storage == nullptr || operand.storage->owner() < 0) continue;
    Storage& storage = *operand.storage;
    if (storage.owner() != runner) {
      involves_others = StarpuBuffer::of(storage).was_copied = true;
    } else if (operand.mode != Access::read && storage.has_state()) {
      involves_others |= StarpuBuffer::of(storage).was_copied;
    }
    shared = shared * 1'000'003 + static_cast<std::uint64_t>(storage.tag()) + 1;
  }
  if (involves_others) MpiCommunicator::of(ranks_).calls().add_task(codelet.name, shared);
}

void Messages::log_end_of_submission() {
  if (ranks_.count() == 1) return;
  CallLog& calls = MpiCommunicator::of(ranks_).calls();
  const bool has_failed = ranks_.has_failed() || std::uncaught_exceptions() > 0;
  has_failed ? calls.add_failure() : calls.add_collective(ranks_.collective_calls() + 1);
}

void Messages::follow_views(std::span<const Operand> operands) {
  LiveViews& views = buffers_.views();
  if (views.held_back() == 0) return;
  std::vector<LiveViews::Use> uses;
  for (const Operand& operand : operands) {
    if (operand.storage != nullptr && operand.storage->owner() >= 0)
      uses.push_back({buffers_.handle_of(*operand.storage), operand.mode});
  }
  const auto is_held_input = [&](LiveViews::Use use) {
    return use.mode == Access::read && views.blocks(use);
  };
  if (std::ranges::any_of(uses, is_held_input)) views.add(uses);
}

}  // namespace triga::detail
