#include "runtime/host_task.hpp"

#include <algorithm>
#include <exception>

#include "runtime/engine/engine.hpp"
#include "runtime/engine/storage.hpp"
#include "runtime/error.hpp"

namespace triga {
namespace detail {
namespace {

/// Each task brings its own closure, so this function only says where they can run.
constexpr Codelet host_codelet{.name = "host_task", .cpu = [](const Launch&, const DeviceContext&) {}};

}  // namespace

void submit_host_work(Runtime& runtime, HostWork work, std::span<const Operand> operands) {
  check_operands(host_codelet, operands);
  if (std::ranges::any_of(operands, [](const Operand& operand) { return operand.storage->owner() >= 0; })) {
    throw Error("a host task cannot use a buffer that ranks share");
  }
  runtime.engine()->submit(host_codelet, 1, operands, std::move(work));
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
