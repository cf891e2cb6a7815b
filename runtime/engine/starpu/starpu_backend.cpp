#include <starpu.h>
#include <exception>
#include "runtime/engine/backend.hpp"
#include "runtime/engine/starpu/buffers.hpp"
#include "runtime/engine/starpu/dispatcher.hpp"
#include "runtime/engine/starpu/memories.hpp"
#include "runtime/engine/starpu/messages.hpp"
#include "runtime/engine/starpu/session.hpp"
#include "runtime/engine/starpu/workers.hpp"
#include "runtime/error.hpp"
#include "runtime/support/log.hpp"
#include "runtime/support/numbers.hpp"

namespace triga::detail {
namespace {

/// After a failure tasks do nothing, so what is still pending by then waits for a message that was never
/// sent.
constexpr double draining_seconds = 8;

class StarpuBackend final : public Backend {
 public:
  StarpuBackend(const RuntimeOptions& options, Node& node, const std::string& scheduler, Ranks& ranks)
      : ranks_(ranks),
        buffers_(options, node.placement, ranks, views_, throttle_),
        session_(options, node, scheduler, ranks),
        workers_(running_workers(node.topology, node.placement)),
        memories_(workers_, node.placement, ranks),
        models_(workers_, options.simulated_node, node.cache),
        recorder_(ranks.any(options.records_trace) ? std::make_unique<Recorder>(workers_.size()) : nullptr),
        dispatcher_(workers_, models_, node.cache, ranks, buffers_, memories_, throttle_, recorder_.get()),
        messages_(ranks, buffers_, throttle_, recorder_.get()) {
    throttle_.attach();
    log::info("rank {} of {}: {} workers under {}, with {} of memory", ranks.rank(), ranks.count(),
              workers_.size(), scheduler, format_bytes(node.placement.memory));
  }
  ~StarpuBackend() override;
  StarpuBackend(const StarpuBackend&) = delete;
  StarpuBackend& operator=(const StarpuBackend&) = delete;

  [[nodiscard]] std::span<const Worker> workers() const override { return workers_; }
  ModelRegistry& models() override { return models_; }

  void submit(Submission task) override { dispatcher_.submit(std::move(task)); }
  void run_on_this_thread(const Submission& task) override;
  void fence(std::span<Storage* const> buffers) override { dispatcher_.fence(buffers); }

  void send(Storage& storage, int rank, std::int64_t tag) override { messages_.send(storage, rank, tag); }
  void receive(Storage& storage, int rank, std::int64_t tag) override {
    messages_.receive(storage, rank, tag);
  }
  void begin_shared_task(const Codelet& codelet, std::span<const Operand> operands, int runner) override {
    messages_.log_task(codelet, operands, runner);
  }
  void end_shared_task(std::span<const Operand> operands, int runner) override {
    if (runner != ranks_.rank()) messages_.follow_views(operands);
  }
  bool note_copy(Storage& storage, int runner) override { return messages_.note_copy(storage, runner); }
  void forget_copies(Storage& storage) override { buffers_.forget_copies(storage); }

  void* open_view(Storage& storage, Access mode, const void* view) override {
    return buffers_.open_view(storage, mode, view);
  }
  void close_view(Storage& storage, const void* view) override { buffers_.close_view(storage, view); }
  void fetch(Storage& storage) override { buffers_.fetch(storage); }
  void release(Storage& storage) override { buffers_.release(storage); }
  void require_room(double bytes) const override { buffers_.require_room(bytes); }
  void make_room(std::int64_t bytes) override { buffers_.make_room(bytes); }

  void wait() override;
  void wait_until_at_most(std::int64_t pending) override { throttle_.wait_until_at_most(pending); }
  [[nodiscard]] std::int64_t submitted() const override { return throttle_.begun(); }
  void restart_compute() override;

  BytesMoved bytes_moved() override;
  [[nodiscard]] const Recorder* recorder() const override { return recorder_.get(); }

 private:
  // In the order in which they start.
  Ranks& ranks_;
  LiveViews views_;
  Throttle throttle_{views_};
  Buffers buffers_;
  Session session_;
  std::vector<Worker> workers_;
  Memories memories_;
  ModelRegistry models_;
  const std::unique_ptr<Recorder> recorder_;
  Dispatcher dispatcher_;
  Messages messages_;
  BytesMoved moved_;
};

StarpuBackend::~StarpuBackend() {
  try {
    if (buffers_.has_refused()) ranks_.check();
  } catch (const Error& /*known*/) {  // NOLINT(bugprone-empty-catch): this rank has thrown it already
  }
  const bool may_be_stuck = ranks_.count() > 1 && (ranks_.has_failed() || std::uncaught_exceptions() > 0);
  if (may_be_stuck && !throttle_.wait_until_idle(draining_seconds)) ranks_.abort();
  throttle_.wait_until_idle();
  throttle_.keep_awake();
  buffers_.release_abandoned();
  starpu_task_wait_for_all();
  // These must be released before their contexts.
  for (Worker& worker : workers_) {
    worker.compiled.clear();
    worker.queue.reset();
    worker.drop_temporaries();
  }
  session_.stop();
  // Later runs would shun a device for timings that were the bus's.
  if (memories_.has_used_host()) return;
  try {
    models_.save();
  } catch (const std::exception& error) {
    log::write(log::Level::warning, error.what());
  }
}

void StarpuBackend::run_on_this_thread(const Submission& task) {
  // Registering may wait for tasks, which a view of an earlier buffer could hold up.
  for (const Operand& operand : task.operands) {
    if (operand.storage != nullptr) buffers_.handle_of(*operand.storage);
  }
  std::vector<Argument> arguments;
  try {
    for (const Operand& operand : task.operands) {
      if (operand.storage == nullptr) {
        arguments.push_back(operand.argument);
        continue;
      }
      const void* address = buffers_.open_view(*operand.storage, operand.mode, &operand);
      arguments.emplace_back(operand.argument).bits = reinterpret_cast<std::uintptr_t>(address);
    }
    if (!ranks_.has_failed()) task.host_work({1, arguments});
  } catch (...) {
    ranks_.record_failure(std::current_exception());
  }
  for (const Operand& operand : task.operands.first(arguments.size())) {
    if (operand.storage != nullptr) buffers_.close_view(*operand.storage, &operand);
  }
}

void StarpuBackend::wait() {
  if (views_.held_back() > 0)
    buffers_.refuse("tasks wait for a HostView that is still alive; end the view before waiting for them");
  messages_.log_end_of_submission();
  throttle_.wait_until_idle();
}

void StarpuBackend::restart_compute() {
  if (recorder_) recorder_->restart_compute();
  for (Worker& worker : workers_) worker.first_start = infinity;
}

BytesMoved StarpuBackend::bytes_moved() {
  const auto is_disk = [](int node) {
    return starpu_node_get_kind(static_cast<unsigned>(node)) == STARPU_DISK_RAM;
  };
  for (int bus = 0; bus < starpu_bus_get_count(); ++bus) {
    // StarPU's counters restart whenever they are read.
    starpu_profiling_bus_info transfers{};
    starpu_bus_get_profiling_info(bus, &transfers);
    const bool with_disk = is_disk(starpu_bus_get_src(bus)) || is_disk(starpu_bus_get_dst(bus));
    (with_disk ? moved_.disk : moved_.device) += transfers.transferred_bytes;
  }
  moved_.network = messages_.bytes_sent();
  return moved_;
}

}  // namespace

std::unique_ptr<Backend> start_starpu(const RuntimeOptions& options, Node& node, const std::string& scheduler,
                                      Ranks& ranks) {
  return std::make_unique<StarpuBackend>(options, node, scheduler, ranks);
}

}  // namespace triga::detail
