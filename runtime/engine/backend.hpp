#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include "runtime/kernel/operand.hpp"
#include "runtime/machine/node.hpp"
#include "runtime/models/affinity_plan.hpp"
#include "runtime/models/model_registry.hpp"
#include "runtime/trace/recorder.hpp"

namespace triga::detail {

/// A bit for each `DeviceKind`.
using DeviceKinds = std::bitset<device_kinds.size()>;

constexpr DeviceKinds only(DeviceKind kind) {
  return 1ULL << static_cast<unsigned>(kind);
}

inline bool contains(DeviceKinds kinds, DeviceKind kind) {
  return (kinds & only(kind)).any();
}

/// What a core does before and after a task's codelet, within the same task.
struct HaloCopies {
  /// Names their performance model. Null if there are none.
  const Codelet* codelet = nullptr;
  Work work;
  /// The codelet gets only so many of the task's operands. The rest are for the copies.
  std::size_t codelet_operands = 0;
  std::function<void(const Launch&)> before;
  std::function<void(const Launch&)> after;
};

/// A task that has been checked, and runs on this rank.
struct Submission {
  const Codelet& codelet;
  std::int32_t items = 0;
  std::span<const Operand> operands;
  /// If given, it runs in place of the codelet.
  std::function<void(const Launch&)> host_work;
  Work work;
  HaloCopies copies;
  /// Those that can run it and have room for it.
  DeviceKinds kinds;
  Affinity affinity;
  /// Among tasks that are ready, the higher go first.
  int priority = 0;
  /// Reading and writing are not.
  bool is_compute = true;
};

struct BytesMoved {
  std::int64_t device = 0;
  std::int64_t disk = 0;
  std::int64_t network = 0;
};

/// What becomes of the tasks and messages that an `Engine` has checked: StarPU runs them, and a dry run
/// writes them down. Only the submitting thread calls it.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::span<const Worker> workers() const = 0;
  virtual ModelRegistry& models() = 0;

  virtual void submit(Submission task) = 0;
  /// For host work where there is no CPU worker.
  virtual void run_on_this_thread(const Submission& task) = 0;
  /// Makes later uses of any of the buffers wait for all earlier uses of all of them. No data moves.
  virtual void fence(std::span<Storage* const> buffers) = 0;

  /// Messages are part of the task graph: each waits for its buffer, and neither call blocks.
  /// Two ranks must use different tags for the two directions, or StarPU takes one's request for its own and
  /// crashes.
  virtual void send(Storage& storage, int rank, std::int64_t tag) = 0;
  virtual void receive(Storage& storage, int rank, std::int64_t tag) = 0;
  /// Every rank tells of a task on shared buffers, before its messages and after them.
  virtual void begin_shared_task(const Codelet& codelet, std::span<const Operand> operands, int runner) = 0;
  virtual void end_shared_task(std::span<const Operand> operands, int runner) = 0;
  /// Notes that `runner` has a current copy, and returns whether that is news. Only it and the owner ask.
  virtual bool note_copy(Storage& storage, int runner) = 0;
  /// Drops the copies that other ranks have been sent, which a write outdates.
  virtual void forget_copies(Storage& storage) = 0;

  /// Waits for the tasks on a buffer, and holds it in main memory until `close_view`. Throws `Error` if
  /// another view would make that wait for ever.
  virtual void* open_view(Storage& storage, Access mode, const void* view) = 0;
  virtual void close_view(Storage& storage, const void* view) = 0;
  /// Brings a buffer to main memory, without waiting for it.
  virtual void fetch(Storage& storage) = 0;
  /// The buffer is not used again.
  virtual void release(Storage& storage) = 0;
  /// See `Runtime::require_room` and `make_room`.
  virtual void require_room(double bytes) const = 0;
  virtual void make_room(std::int64_t bytes) = 0;

  /// Waits for every task and message, before a collective call. Throws `Error` if a view holds any back.
  virtual void wait() = 0;
  /// Does not count those that a view holds back.
  virtual void wait_until_at_most(std::int64_t pending) = 0;
  /// The tasks and messages so far, as that counts them.
  [[nodiscard]] virtual std::int64_t submitted() const = 0;
  /// The tasks so far only set the problem up. None may be running.
  virtual void restart_compute() = 0;

  virtual BytesMoved bytes_moved() = 0;
  /// Null unless a trace is being recorded.
  [[nodiscard]] virtual const Recorder* recorder() const = 0;
};

/// Collective. Each back end defines its own. The arguments must outlive it.
std::unique_ptr<Backend> start_starpu(const RuntimeOptions& options, Node& node, const std::string& scheduler,
                                      Ranks& ranks);
std::unique_ptr<Backend> start_dry_run(const RuntimeOptions& options, const Node& node, const Ranks& ranks);

}  // namespace triga::detail
