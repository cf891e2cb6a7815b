#include "runtime/engine/core_task.hpp"

#include <algorithm>
#include <vector>

#include "runtime/engine/engine.hpp"
#include "runtime/engine/starpu/messages.hpp"
#include "runtime/engine/storage.hpp"
#include "runtime/error.hpp"

namespace triga {
namespace detail {
namespace {

void run_here(Runtime& runtime, const HostWork& work, std::span<const Operand> operands) {
  if (runtime.engine()->graph)
    throw InputError("this solver can be rehearsed only with a CPU among its devices");
  std::vector<Argument> arguments;
  for (const Operand& operand : operands) operand.storage->handle();
  for (const Operand& operand : operands)
    arguments.emplace_back(operand.argument).bits =
        reinterpret_cast<std::uintptr_t>(acquire(*operand.storage, operand.mode));
  run_host_work(runtime, [&] { work({1, arguments}); });
  for (const Operand& operand : operands) starpu_data_release(operand.storage->handle());
}

}  // namespace

void submit_core_work(Runtime& runtime, const Codelet& kind, double flops, HostWork work,
                      std::span<const Operand> operands) {
  check_operands(kind, operands);
  if (!bring_to_owner(*runtime.engine(), kind, operands)) return;
  if (worker_mix(runtime).cores == 0) return run_here(runtime, work, operands);
  const auto items = static_cast<std::int64_t>(std::min(flops / kind.cost.flops_per_item, 0x1p30)) + 1;
  runtime.engine()->dispatcher.submit(kind, items, operands, std::move(work));
}

void drop_copies(Storage& storage) {
  storage.forget_copies();
}

}  // namespace detail

WorkerMix worker_mix(const Runtime& runtime) {
  WorkerMix mix;
  for (const detail::Worker& worker : runtime.engine()->workers) {
    mix.cores += worker.statistics.kind == DeviceKind::cpu ? 1 : 0;
    mix.gpus += worker.is_gpu ? 1 : 0;
  }
  return mix;
}

}  // namespace triga
