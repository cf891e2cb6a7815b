#include "runtime/runtime.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <limits>

#include "runtime/engine/engine.hpp"
#include "runtime/engine/shared_buffers.hpp"
#include "runtime/engine/storage.hpp"
#include "runtime/error.hpp"
#include "runtime/support/numbers.hpp"

namespace triga {
namespace {

/// Reading this much takes a core several times as long as scheduling the task.
constexpr std::int64_t smallest_tile = 512 * kibibyte;
/// Like workers gain nothing from several tiles each that are smaller than this.
constexpr std::int64_t usual_tile = 4 * mebibyte;
constexpr std::int64_t largest_cpu_tile = 16 * mebibyte;
constexpr std::int64_t largest_gpu_tile = 128 * mebibyte;
/// The workers wait for half a tile each at the end of a sweep.
constexpr std::int64_t tiles_per_worker = 16;
/// Room in a budget for the tile in use, the ones on their way in and out, and vectors.
constexpr std::int64_t tiles_per_budget = 8;

}  // namespace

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
  engine_->backend().wait();
  ranks().check();
}

void Runtime::start_compute_clock() {
  wait();
  engine_->backend().restart_compute();
}

std::int64_t Runtime::tile_bytes(std::int64_t bytes) const {
  if (engine_->options().tile_bytes) return *engine_->options().tile_bytes;
  const detail::Placement& placement = engine_->placement();
  const auto workers = std::ssize(engine_->workers());
  const bool has_gpu =
      std::ranges::any_of(placement.accelerators, [](const auto& device) { return !device.is_cpu; });

  const std::int64_t wanted = bytes / workers / (placement.accelerators.empty() ? usual_tile : smallest_tile);
  const std::int64_t tiles =
      workers == 1 ? 1 : workers * std::clamp<std::int64_t>(wanted, 1, tiles_per_worker);
  std::int64_t tile =
      std::clamp((bytes + tiles - 1) / tiles, smallest_tile, has_gpu ? largest_gpu_tile : largest_cpu_tile);
  tile = std::min(tile, placement.memory / (tiles_per_budget * workers));
  for (const auto& device : placement.accelerators) tile = std::min(tile, device.memory / tiles_per_budget);
  return tile;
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
