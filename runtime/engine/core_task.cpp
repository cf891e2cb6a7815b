#include "runtime/engine/core_task.hpp"

#include <algorithm>

#include "runtime/engine/engine.hpp"
#include "runtime/engine/shared_buffers.hpp"
#include "runtime/engine/storage.hpp"

namespace triga {
namespace detail {

void submit_core_work(Runtime& runtime, const Codelet& kind, double flops, HostWork work,
                      std::span<const Operand> operands) {
  check_operands(kind, operands);
  if (!bring_to_owner(*runtime.engine(), kind, operands)) return;
  const auto items = static_cast<std::int64_t>(std::min(flops / kind.cost.flops_per_item, 0x1p30)) + 1;
  runtime.engine()->submit(kind, items, operands, std::move(work));
}

void submit_urgent_task(Runtime& runtime, const Codelet& codelet, std::int64_t items,
                        std::span<const Operand> operands) {
  check_operands(codelet, operands);
  if (bring_to_owner(*runtime.engine(), codelet, operands))
    runtime.engine()->submit(codelet, items, operands, {}, /*is_urgent=*/true);
}

void drop_copies(Storage& storage) {
  storage.engine().backend().forget_copies(storage);
}

bool stays_on_gpu(Storage& storage) {
  const auto workers = storage.engine().workers();
  const Affinity& affinity = storage.affinity();
  const auto home = affinity.plan ? affinity.plan->home_of(affinity.tile) : std::nullopt;
  return home ? workers[*home].is_gpu : std::ranges::any_of(workers, &Worker::is_gpu);
}

}  // namespace detail

OnCores::OnCores(Runtime& runtime) : engine_(*runtime.engine()), was_on_cores_(engine_.keep_to_cores(true)) {}

OnCores::~OnCores() {
  engine_.keep_to_cores(was_on_cores_);
}

WorkerMix worker_mix(const Runtime& runtime) {
  WorkerMix mix;
  for (const detail::Worker& worker : runtime.engine()->workers()) {
    mix.cores += worker.statistics.kind == DeviceKind::cpu ? 1 : 0;
    mix.gpus += worker.is_gpu ? 1 : 0;
    mix.accelerators += detail::is_core(worker) ? 0 : 1;
  }
  return mix;
}

}  // namespace triga
