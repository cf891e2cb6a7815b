#include "runtime/host_task.hpp"

#include <algorithm>
#include <exception>

#include "runtime/engine/core_task.hpp"
#include "runtime/engine/engine.hpp"
#include "runtime/engine/storage.hpp"
#include "runtime/error.hpp"

namespace triga {
namespace detail {
namespace {

/// Each task brings its own closure, so this function only says where they can run.
constexpr Codelet host_codelet{.name = "host_task", .cpu = [](const Launch&, const DeviceContext&) {}};

void rehearse_on_this_thread(DryRunBackend& graph, std::span<const Operand> operands) {
  constexpr double bytes_per_second = 10e9;
  for (const Operand& operand : operands) {
    const double seconds = static_cast<double>(operand.storage->bytes()) / bytes_per_second;
    graph.add({.kind = GraphStep::Kind::host_access, .seconds = {seconds}}, {&operand.storage, 1},
              operand.mode);
    if (operand.mode != Access::read) operand.storage->mark_written();
  }
}

}  // namespace

bool takes_host_tasks(const Runtime& runtime) {
  // A rehearsal takes every host task, and says itself who would run it.
  return runtime.engine()->graph || worker_mix(runtime).cores > 0;
}

void submit_host_work(Runtime& runtime, HostWork work, std::span<const Operand> operands) {
  check_operands(host_codelet, operands);
  if (std::ranges::any_of(operands, [](const Operand& operand) { return operand.storage->owner() >= 0; })) {
    throw Error("a host task cannot use a buffer that ranks share");
  }
  if (worker_mix(runtime).cores == 0) return rehearse_on_this_thread(*runtime.engine()->graph, operands);
  runtime.engine()->dispatcher.submit(host_codelet, 1, operands, std::move(work));
}

void run_host_work(Runtime& runtime, const std::function<void()>& work) {
  try {
    if (!runtime.ranks().has_failed()) work();
  } catch (...) {
    runtime.ranks().record_failure(std::current_exception());
  }
}

}  // namespace detail

void submit_and_wait(Runtime& runtime, const std::function<void()>& submit) {
  try {
    submit();
  } catch (...) {
    runtime.ranks().record_failure(std::current_exception());
  }
  runtime.wait();
}

Token make_token(Runtime& runtime) {
  return runtime.upload<char>(std::array<char, 1>{});
}

}  // namespace triga
