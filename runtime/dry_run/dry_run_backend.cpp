#include "runtime/dry_run/dry_run_backend.hpp"

#include <algorithm>

#include "runtime/engine/engine.hpp"
#include "runtime/engine/storage.hpp"
#include "runtime/error.hpp"

namespace triga::detail {
namespace {

/// About half a gigabyte.
constexpr std::size_t most_steps = 4'000'000;

}  // namespace

GraphStep::Use DryRunBackend::use(Storage& storage, Access mode) {
  std::int32_t& number = storage.stand_in().number;
  if (number < 0) {
    number = static_cast<std::int32_t>(graph_.buffer_bytes.size());
    graph_.buffer_bytes.push_back(storage.bytes());
    held_bytes_ += storage.bytes();
    graph_.peak_bytes = std::max(graph_.peak_bytes, held_bytes_);
  }
  return {number, mode};
}

void DryRunBackend::add_task(const Codelet& codelet, const Work& work, std::span<const Operand> operands,
                             const std::array<bool, device_kinds.size()>& kinds, GraphStep step) {
  if (graph_.steps.size() *
          static_cast<std::size_t>(engine_.ranks->is_simulated() ? engine_.ranks->count() : 1) >
      most_steps)
    throw Error("the run has too many tasks to rehearse; give a larger tile size or a smaller problem");
  for (const Operand& operand : operands) {
    if (operand.storage == nullptr) continue;
    step.uses.push_back(use(*operand.storage, operand.mode));
    if (operand.mode != Access::read) operand.storage->mark_written();
  }
  const auto& models = engine_.models.models_of(codelet);
  for (std::size_t worker = 0; worker < models.size(); ++worker) {
    const DeviceKind kind = engine_.workers[worker].statistics.kind;
    double& seconds = step.seconds.at(static_cast<std::size_t>(kind));
    if (!kinds.at(static_cast<std::size_t>(kind)) || seconds > 0) continue;
    seconds = ModelRegistry::overhead_seconds(kind) + models[worker]->predict(work);
    if (!engine_.options.simulated_node && models[worker]->sample_count() == 0)
      graph_.untimed.emplace(codelet.name);
  }
  add(std::move(step));
}

void DryRunBackend::add(GraphStep step, std::span<Storage* const> buffers, Access mode) {
  for (; collectives_ < engine_.ranks->collective_calls(); ++collectives_)
    graph_.steps.push_back({.kind = GraphStep::Kind::collective});
  for (Storage* storage : buffers) step.uses.push_back(use(*storage, mode));
  graph_.steps.push_back(std::move(step));
}

void DryRunBackend::drop_steps() {
  graph_.steps.clear();
  graph_.untimed.clear();
  collectives_ = engine_.ranks->collective_calls();
}

void DryRunBackend::release(Storage& storage) {
  if (storage.stand_in().number < 0) return;
  add({.kind = GraphStep::Kind::release, .uses = {use(storage, Access::update)}});
  held_bytes_ -= storage.bytes();
}

}  // namespace triga::detail
