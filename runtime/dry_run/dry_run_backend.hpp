#pragma once

#include <span>

#include "runtime/dry_run/task_graph.hpp"
#include "runtime/kernel/operand.hpp"
#include "runtime/models/performance_model.hpp"

namespace triga::detail {

struct Engine;

/// Takes StarPU's place in a rehearsal.
class DryRunBackend {
 public:
  explicit DryRunBackend(Engine& engine) : engine_(engine) {}

  /// `kinds` says, by `DeviceKind`, where it may run.
  void add_task(const Codelet& codelet, const Work& work, std::span<const Operand> operands,
                const std::array<bool, device_kinds.size()>& kinds, GraphStep step);
  /// A step with no time of its own.
  void add(GraphStep step, std::span<Storage* const> buffers = {}, Access mode = Access::read);
  void release(Storage& storage);
  /// Collective. Those so far only set the problem up.
  void drop_steps();

  [[nodiscard]] const TaskGraph& graph() const { return graph_; }

 private:
  GraphStep::Use use(Storage& storage, Access mode);

  Engine& engine_;
  TaskGraph graph_;
  std::int64_t held_bytes_ = 0;
  std::int64_t collectives_ = 0;
};

}  // namespace triga::detail
