#include "runtime/runtime.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <limits>

#include "runtime/engine/engine.hpp"
#include "runtime/engine/shared_buffers.hpp"
#include "runtime/engine/storage.hpp"
#include "runtime/error.hpp"

namespace triga {

Runtime::Runtime(const RuntimeOptions& options) : Runtime(options, std::make_shared<Ranks>()) {}

Runtime::Runtime(const RuntimeOptions& options, std::shared_ptr<Ranks> ranks)
    : engine_(std::make_shared<detail::Engine>(options, std::move(ranks))) {}

Ranks& Runtime::ranks() const {
  return engine_->ranks();
}

const std::string& Runtime::scheduler() const {
  return engine_->scheduler();
}

std::int64_t Runtime::memory_budget() const {
  return engine_->placement().memory;
}

std::shared_ptr<detail::Storage> Runtime::make_storage(std::int64_t size, std::size_t element_size,
                                                       int owner) {
  if (size < 0 || size > std::numeric_limits<std::int32_t>::max()) {
    throw Error(fmt::format("a buffer cannot have {} elements; tiles hold fewer than 2^31", size));
  }
  if (owner < no_owner || owner >= ranks().count()) throw Error(fmt::format("there is no rank {}", owner));
  return std::make_shared<detail::Storage>(engine_, size * static_cast<std::int64_t>(element_size), owner);
}

void Runtime::submit(const Codelet& codelet, std::int64_t items, std::span<const Operand> operands) {
  detail::check_operands(codelet, operands);
  if (detail::bring_to_owner(*engine_, codelet, operands)) engine_->submit(codelet, items, operands);
}

void Runtime::wait() {
  engine_->wait();
  ranks().check();
}

void Runtime::start_compute_clock() {
  wait();
  engine_->restart_compute();
}

void Runtime::require_room(double bytes) const {
  engine_->backend().require_room(bytes);
}

Progress Runtime::progress(std::string label) const {
  return {std::move(label),
          engine_->options().show_progress && ranks().rank() == 0 && isatty(STDERR_FILENO) != 0};
}

std::vector<RankStatistics> Runtime::statistics() {
  wait();
  return engine_->statistics();
}

std::vector<RankTrace> Runtime::trace() {
  wait();
  const detail::Recorder* recorder = engine_->backend().recorder();
  return recorder != nullptr ? detail::gather_traces(ranks(), *recorder) : std::vector<RankTrace>();
}

}  // namespace triga
