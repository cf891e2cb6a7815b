#include "runtime/detail/messages.hpp"

#include <starpu_mpi.h>

#include "runtime/detail/communicators.hpp"
#include "runtime/detail/engine.hpp"
#include "runtime/detail/storage.hpp"
#include "runtime/error.hpp"

namespace triga::detail {
namespace {

void end_activity(void* activity) {
  static_cast<Activity*>(activity)->end();
}

void post_receive(Engine& engine, starpu_data_handle_t handle, int rank, std::int64_t tag) {
  engine.activity.begin();
  starpu_mpi_irecv_detached(handle, rank, tag, engine.ranks->communicators()->tasks, end_activity,
                            &engine.activity);
}

/// The rank that runs the task, or -1 if it writes only private buffers.
int owner_of_output(std::span<const Operand> operands) {
  std::optional<int> owner;
  bool reads_shared = false;
  for (const Operand& operand : operands) {
    if (operand.storage == nullptr) continue;
    if (operand.mode == Access::read) {
      reads_shared |= operand.storage->owner() >= 0;
    } else if (owner.value_or(operand.storage->owner()) != operand.storage->owner()) {
      throw Error("the buffers that a task writes must have the same owner");
    } else {
      owner = operand.storage->owner();
    }
  }
  if (reads_shared && owner.value_or(-1) < 0) throw Error("a task that reads a shared buffer must write one");
  return owner.value_or(-1);
}

}  // namespace

void send(Engine& engine, Storage& storage, int rank, std::int64_t tag) {
  starpu_data_handle_t handle = storage.handle();
  engine.network_bytes += storage.bytes();
  engine.activity.begin();
  // Synchronous, so that a rank which only sends cannot run ahead and fill the receiver's memory.
  starpu_mpi_issend_detached(handle, rank, tag, engine.ranks->communicators()->tasks, end_activity,
                             &engine.activity);
}

void receive(Engine& engine, Storage& storage, int rank, std::int64_t tag) {
  post_receive(engine, storage.handle(), rank, tag);
  storage.mark_written();
}

bool bring_to_owner(Engine& engine, std::span<const Operand> operands) {
  const int runner = owner_of_output(operands);
  const int here = engine.ranks->rank();
  if (runner < 0) return true;
  for (const Operand& operand : operands) {
    if (operand.storage == nullptr) continue;
    const int owner = operand.storage->owner();
    if (operand.mode != Access::read) {
      operand.storage->forget_copies();
    } else if (owner >= 0 && owner != runner && (here == owner || here == runner)) {
      starpu_data_handle_t handle = operand.storage->handle();
      const std::int64_t tag = starpu_mpi_data_get_tag(handle);
      if (here == owner && starpu_mpi_cached_send_set(handle, runner) == 0)
        send(engine, *operand.storage, runner, tag);
      if (here == runner && starpu_mpi_cached_receive_set(handle) == 0)
        post_receive(engine, handle, owner, tag);
    }
  }
  return runner == here;
}

}  // namespace triga::detail
