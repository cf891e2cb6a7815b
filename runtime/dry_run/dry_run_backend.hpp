#pragma once

#include <cstdint>
#include <span>
#include <vector>
#include "runtime/dry_run/task_graph.hpp"
#include "runtime/engine/backend.hpp"

namespace triga::detail {

/// Takes StarPU's place in a dry run: it writes every step down with its predicted time, and runs none.
class DryRunBackend final : public Backend {
 public:
  DryRunBackend(const RuntimeOptions& options, const Node& node, const Ranks& ranks);

  [[nodiscard]] const TaskGraph& graph() const { return graph_; }
  /// Ends a stretch of the run whose time counts `weight` times. It must follow a `wait`.
  void end_lap(double weight) { add({.kind = GraphStep::Kind::lap, .weight = weight}); }

  [[nodiscard]] std::span<const Worker> workers() const override { return workers_; }
  ModelRegistry& models() override { return models_; }

  void submit(Submission task) override;
  void run_on_this_thread(const Submission& task) override;
  void fence(std::span<Storage* const> buffers) override { add({}, buffers, Access::update); }

  void send(Storage& storage, int rank, std::int64_t tag) override;
  void receive(Storage& storage, int rank, std::int64_t tag) override;
  /// No rank waits for a message here, so ranks that differ need not be caught.
  void begin_shared_task(const Codelet& /*codelet*/, std::span<const Operand> /*operands*/,
                         int /*runner*/) override {}
  void end_shared_task(std::span<const Operand> /*operands*/, int /*runner*/) override {}
  bool note_copy(Storage& storage, int runner) override;
  void forget_copies(Storage& storage) override;

  void* open_view(Storage& storage, Access mode, const void* view) override;
  void close_view(Storage& /*storage*/, const void* /*view*/) override {}
  void fetch(Storage& storage) override;
  void release(Storage& storage) override;
  /// Buffers take no room here; the graph gives their peak.
  void require_room(double /*bytes*/) const override {}
  void make_room(std::int64_t /*bytes*/) override {}

  void wait() override { add({.kind = GraphStep::Kind::wait}); }
  /// Nothing is ever pending.
  void wait_until_at_most(std::int64_t /*pending*/) override {}
  [[nodiscard]] std::int64_t submitted() const override { return 0; }
  void restart_compute() override;

  BytesMoved bytes_moved() override { return {}; }
  [[nodiscard]] const Recorder* recorder() const override { return nullptr; }

 private:
  void add(GraphStep step, std::span<Storage* const> buffers = {}, Access mode = Access::read);
  GraphStep::Use use(Storage& storage, Access mode);

  const Ranks& ranks_;
  bool is_node_simulated_;
  std::vector<Worker> workers_;
  ModelRegistry models_;
  TaskGraph graph_;
  std::int64_t held_bytes_ = 0;
  std::int64_t collectives_ = 0;
};

}  // namespace triga::detail
