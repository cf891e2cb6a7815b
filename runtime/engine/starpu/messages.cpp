#include "runtime/engine/starpu/messages.hpp"

#include <starpu_mpi.h>

#include <algorithm>

#include "runtime/comm/mpi_communicator.hpp"
#include "runtime/comm/watchdog.hpp"
#include "runtime/engine/engine.hpp"
#include "runtime/engine/storage.hpp"
#include "runtime/error.hpp"

namespace triga::detail {
namespace {

void end_activity(void* activity) {
  static_cast<Throttle*>(activity)->end();
}

void post_receive(Engine& engine, Storage& storage, int rank, std::int64_t tag) {
  if (engine.graph) {
    return engine.graph->add({.kind = GraphStep::Kind::receive, .other_rank = rank, .tag = tag},
                             std::array{&storage}, Access::write);
  }
  starpu_data_handle_t handle = storage.handle();
  engine.admit(std::array{LiveViews::Use{handle, Access::write}});
  engine.activity.begin();
  starpu_mpi_irecv_detached(handle, rank, tag, engine.ranks->communicators()->tasks, end_activity,
                            &engine.activity);
}

struct RecordedSend {
  Engine& engine;
  std::shared_ptr<Lineage> data;
  MessageEvent event;
};

void end_recorded_send(void* argument) {
  const std::unique_ptr<RecordedSend> send(static_cast<RecordedSend*>(argument));
  send->event.end = send->engine.recorder->now();
  send->engine.recorder->add_message(*send->data, send->event);
  send->engine.activity.end();
}

/// Notes that `runner` has a current copy, and returns whether that is news. Only it and the owner ask.
bool note_copy(Engine& engine, Storage& storage, int runner) {
  if (engine.graph) return storage.stand_in().copies.insert(runner).second;
  if (engine.ranks->rank() == runner)
    return starpu_mpi_cached_receive_set(storage.handle()) == 0 || !engine.copies.is_current(storage.owner());
  const bool is_current = storage.note_copy_at(runner);
  if (starpu_mpi_cached_send_set(storage.handle(), runner) == 0) return true;
  engine.copies.tell(runner, is_current);
  return !is_current;
}

/// Logs the task if it matters to another rank than `runner`: it needs a copy, or outdates one.
void log_task(Engine& engine, const Codelet& codelet, std::span<const Operand> operands, int runner) {
  if (engine.graph || engine.ranks->count() == 1) return;
  bool involves_others = false;
  std::uint64_t buffers = 0;
  for (const Operand& operand : operands) {
    if (operand.storage == nullptr || operand.storage->owner() < 0) continue;
    const bool is_remote = operand.storage->owner() != runner;
    if (is_remote) operand.storage->mark_copied();
    involves_others |= is_remote || (operand.mode != Access::read && operand.storage->was_copied());
    buffers = buffers * 1'000'003 + static_cast<std::uint64_t>(operand.storage->tag()) + 1;
  }
  if (involves_others) engine.ranks->communicators()->watchdog->calls().add_task(codelet.name, buffers);
}

/// Another rank's task may wait for a view here, and then so does what this rank later gets of its output.
void follow_views(Engine& engine, std::span<const Operand> operands) {
  if (engine.views.held_back() == 0) return;
  std::vector<LiveViews::Use> uses;
  for (const Operand& operand : operands) {
    if (operand.storage != nullptr && operand.storage->owner() >= 0)
      uses.push_back({operand.storage->handle(), operand.mode});
  }
  const auto is_held_input = [&](LiveViews::Use use) {
    return use.mode == Access::read && engine.views.blocks(use);
  };
  if (std::ranges::any_of(uses, is_held_input)) engine.views.add(uses);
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
  if (engine.graph)
    return engine.graph->add({.kind = GraphStep::Kind::send, .other_rank = rank, .tag = tag},
                             std::array{&storage});
  starpu_data_handle_t handle = storage.handle();
  engine.admit(std::array{LiveViews::Use{handle, Access::read}});
  engine.network_bytes += storage.bytes();
  void* argument = &engine.activity;
  if (engine.recorder) {
    const MessageEvent event{.start = engine.recorder->now(), .bytes = storage.bytes(), .target_rank = rank};
    argument = std::make_unique<RecordedSend>(RecordedSend{engine, storage.lineage(), event}).release();
  }
  engine.activity.begin();
  // Synchronous, so that a rank which only sends cannot run ahead and fill the receiver's memory.
  starpu_mpi_issend_detached(handle, rank, tag, engine.ranks->communicators()->tasks,
                             engine.recorder ? end_recorded_send : end_activity, argument);
}

void receive(Engine& engine, Storage& storage, int rank, std::int64_t tag) {
  post_receive(engine, storage, rank, tag);
  storage.mark_written();
}

bool bring_to_owner(Engine& engine, const Codelet& codelet, std::span<const Operand> operands) {
  const int runner = owner_of_output(operands);
  const int here = engine.ranks->rank();
  if (runner < 0) return true;
  log_task(engine, codelet, operands, runner);
  for (const Operand& operand : operands) {
    if (operand.storage == nullptr) continue;
    const int owner = operand.storage->owner();
    if (operand.mode != Access::read) {
      operand.storage->forget_copies();
    } else if (owner >= 0 && owner != runner && (here == owner || here == runner)) {
      if (!note_copy(engine, *operand.storage, runner)) continue;
      if (here == owner) send(engine, *operand.storage, runner, operand.storage->tag());
      if (here == runner) post_receive(engine, *operand.storage, owner, operand.storage->tag());
    }
  }
  if (runner != here) follow_views(engine, operands);
  return runner == here;
}

}  // namespace triga::detail
