#include "runtime/engine/engine.hpp"
#include <fmt/core.h>
#include <algorithm>
#include <limits>
#include "runtime/engine/starpu/capabilities.hpp"
#include "runtime/engine/storage.hpp"
#include "runtime/error.hpp"
#include "runtime/kernel/instruction_set.hpp"
#include "runtime/kernel/library_need.hpp"
#include "runtime/support/log.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/shared_library.hpp"

namespace triga::detail {
namespace {

Affinity affinity_of(std::span<const Operand> operands) {
  for (const Operand& operand : operands) {
    if (operand.storage == nullptr) continue;
    const Affinity& affinity = operand.storage->affinity();
    if (affinity.plan || !affinity.workers.empty()) return affinity;
  }
  return {};
}

double bytes_of(std::span<const Operand> operands) {
  double bytes = 0;
  for (const Operand& operand : operands) {
    if (operand.storage != nullptr) bytes += static_cast<double>(operand.argument.bytes);
  }
  return bytes;
}

std::int32_t count_items(const Codelet& codelet, std::int64_t items, std::span<const Operand> operands) {
  if (items < 0) {
    const auto written =
        std::ranges::find_if(operands, [](const Operand& it) { return it.mode != Access::read; });
    items = written != operands.end() ? written->elements : 1;
  }
  if (items > std::numeric_limits<std::int32_t>::max()) {
    throw Error(fmt::format("{}: a task cannot have {} items", codelet.name, items));
  }
  return static_cast<std::int32_t>(items);
}

}  // namespace

void check_operands(const Codelet& codelet, std::span<const Operand> operands) {
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const Operand& operand = operands[index];
    if (!operand.argument.is_buffer) continue;
    if (operand.storage == nullptr || (operand.mode != Access::write && !operand.storage->has_content())) {
      throw Error(fmt::format("{}: argument {} is a buffer that was never {}", codelet.name, index + 1,
                              operand.storage == nullptr ? "allocated" : "written"));
    }
  }
}

Engine::Engine(RuntimeOptions options, std::shared_ptr<Ranks> ranks)
    : options_(std::move(options)),
      ranks_(std::move(ranks)),
      node_(options_, driver_limits(), *ranks_),
      scheduler_(choose_scheduler(options_, node_.placement, *ranks_)),
      backend_(options_.rehearses ? start_dry_run(options_, node_, *ranks_)
                                  : start_starpu(options_, node_, scheduler_, *ranks_)),
      numa_(workers(), node_.topology) {
  for (std::size_t index = 0; index < workers().size(); ++index) {
    const Worker& worker = workers()[index];
    if (is_core(worker) && has_cores_) continue;
    has_cores_ |= is_core(worker);
    capacities_.push_back(
        {index, worker.statistics.kind, worker.statistics.memory_budget, worker.largest_buffer});
  }
}

Engine::~Engine() {
  // Its last tasks still use the other members.
  backend_.reset();
}

void Engine::report_missing_library(const Codelet& codelet, DeviceKind kind, bool is_fatal) {
  if (!is_fatal && contains(reported_libraries_, kind)) return;
  reported_libraries_ |= only(kind);
  const std::string cause = missing_library(codelet, kind).value_or("a library was missing at the start");
  if (is_fatal) throw MissingLibrary(fmt::format("{}; or add cpu to the devices", cause));
  log::warning("{} devices get no tasks such as {}: {}", name_of(kind), codelet.name, cause);
}

DeviceKinds Engine::admit(const Codelet& codelet, std::span<const Operand> operands) {
  const auto all_workers = workers();
  std::int64_t bytes = 0;
  std::int64_t largest = 0;
  for (const Operand& operand : operands) {
    if (operand.storage == nullptr) continue;
    if (operand.storage->is_evictable()) bytes += operand.storage->bytes();
    largest = std::max(largest, operand.storage->bytes());
  }
  // StarPU retries a failed allocation for ever, so each worker's task must fit beside the others'.
  const std::int64_t needed = bytes + bytes / 8;
  if (const auto all = needed * std::ssize(all_workers); all > placement().memory) {
    refuse_budget(options_, placement(),
                  fmt::format(": the tasks of {} need {} at once", codelet.name, format_bytes(all)));
  }
  DeviceKinds able;
  DeviceKinds too_small;
  DeviceKinds lacking;
  const auto& by_worker = models().models_of(codelet);
  for (const auto& [worker, kind, budget, largest_buffer] : capacities_) {
    if (keeps_to_cores_ && kind != DeviceKind::cpu) continue;
    if (by_worker[worker] == nullptr) {
      if (codelet.runs_on(kind)) lacking |= only(kind);
      continue;
    }
    (needed <= budget && largest <= largest_buffer ? able : too_small) |= only(kind);
  }
  able &= ~too_small;
  for (const DeviceKind kind : device_kinds) {
    if (contains(lacking, kind)) report_missing_library(codelet, kind, able.none() && too_small.none());
  }
  if (able.none() && too_small.any()) {
    if (const auto most = std::ranges::min_element(all_workers, {}, &Worker::largest_buffer);
        largest > most->largest_buffer) {
      throw InputError(fmt::format(
          "{} takes no buffer above {}, but a task of {} has one of {}; give a smaller tile size",
          most->statistics.name, format_bytes(most->largest_buffer), codelet.name, format_bytes(largest)));
    }
    throw InputError(fmt::format("the device memory budget is too small: a task of {} needs {}", codelet.name,
                                 format_bytes(needed)));
  }
  if (able.none()) throw InputError(fmt::format("none of the devices in use can run {}", codelet.name));
  if (confined_to_ && contains(able, *confined_to_)) return only(*confined_to_);
  return able;
}

void Engine::submit(const Codelet& codelet, std::int64_t items, std::span<const Operand> operands,
                    HostWork host_work, bool is_urgent) {
  submit({.codelet = codelet,
          .items = count_items(codelet, items, operands),
          .operands = operands,
          .host_work = std::move(host_work),
          .work = work_of(codelet, count_items(codelet, items, operands), bytes_of(operands))},
         is_urgent);
}

void Engine::submit_with_copies(const Codelet* codelet, std::int64_t items, std::span<const Operand> operands,
                                HaloCopies copies, bool is_urgent) {
  if (codelet != nullptr) {
    const std::int32_t count = count_items(*codelet, items, operands);
    return submit({.codelet = *codelet,
                   .items = count,
                   .operands = operands,
                   .work = work_of(*codelet, count, bytes_of(operands)),
                   .copies = std::move(copies)},
                  is_urgent);
  }
  const auto only_copy = [copies](const Launch& launch) {
    if (copies.before) copies.before(launch);
    if (copies.after) copies.after(launch);
  };
  submit({.codelet = *copies.codelet,
          .items = 1,
          .operands = operands,
          .host_work = only_copy,
          .work = copies.work},
         is_urgent);
}

void Engine::submit(Submission task, bool is_urgent) {
  const Codelet& codelet = task.codelet;
  const std::span<const Operand> operands = task.operands;
  task.is_compute = !task.host_work || task.work.flops > 0 || !codelet.opencl_body.source.empty();
  if (task.is_compute) submit_clock_.note_task();
  if ((task.host_work || keeps_to_cores_) && !has_cores_) {
    if (!task.host_work) {
      task.host_work = [&codelet, count = task.items](const Launch& launch) {
        codelet.cpu({count, launch.arguments}, {});
      };
    }
    for (const Operand& operand : operands) {
      if (operand.storage != nullptr) operand.storage->require_budget_for_view();
    }
    const SubmitClock::Pause pause;
    return backend_->run_on_this_thread(task);
  }

  task.kinds = admit(codelet, operands);
  if (spares_cores_ && task.kinds != only(DeviceKind::cpu)) task.kinds &= ~only(DeviceKind::cpu);
  // Others wait for the work that only a core can do.
  task.priority = is_urgent || (task.host_work && task.is_compute) ? 1 : 0;
  task.affinity = affinity_of(operands);
  const auto may_run = [&](const Capacity& worker) { return contains(task.kinds, worker.kind); };
  if (task.affinity.plan && !std::ranges::all_of(capacities_, may_run)) task.affinity.plan.reset();
  backend_->submit(std::move(task));
}

void Engine::wait() {
  backend_->wait();
  submit_clock_.note_wait();
}

void* Engine::open_view(Storage& storage, Access mode, const void* view) {
  void* address = backend_->open_view(storage, mode, view);
  submit_clock_.note_wait();
  return address;
}

void Engine::restart_compute() {
  backend_->restart_compute();
  submit_clock_ = {};
}

void Engine::receive(Storage& storage, int rank, std::int64_t tag) {
  backend_->receive(storage, rank, tag);
  storage.mark_written();
}

bool Engine::uses_affinity() const {
  // Another policy is asked for to see what it does.
  return !placement().accelerators.empty() && workers().size() > 1 && scheduler_ == "dmdas";
}

std::span<std::uint32_t> Engine::numa_workers(std::int64_t tile, std::int64_t tiles) {
  const int domain = heeds_worker_lists(scheduler_) ? numa_.domain_of(tile, tiles) : NumaDomains::any;
  return domain == NumaDomains::any ? std::span<std::uint32_t>() : numa_.workers_of(domain);
}

void Engine::confine(DeviceKind kind, std::int64_t tile_bytes) {
  confined_to_ = kind;
  options_.tile_bytes = tile_bytes;
}

void Engine::keep_checkpoints_in(std::optional<std::filesystem::path> folder, std::optional<double> seconds) {
  options_.checkpoint = std::move(folder);
  options_.checkpoint_seconds = seconds;
}

std::vector<RankStatistics> Engine::statistics() {
  const BytesMoved moved = backend_->bytes_moved();
  RankStatistics mine{.host = placement().host,
                      .topology = node_.topology.describe(),
                      .instruction_set = std::string(name_of(instruction_set())),
                      .node_memory = node_.topology.memory(),
                      .memory_budget = placement().memory,
                      .submit_seconds = submit_clock_.seconds(),
                      .device_bytes = moved.device,
                      .disk_bytes = moved.disk,
                      .network_bytes = moved.network,
                      .migrations = migrations_};
  double first_start = infinity;
  double last_end = 0;
  for (const Worker& worker : workers()) {
    mine.workers.push_back(worker.statistics);
    first_start = std::min(first_start, worker.first_start);
    last_end = std::max(last_end, worker.last_end);
  }
  mine.compute_seconds = std::max(0.0, last_end - first_start);
  return gather_statistics(*ranks_, std::move(mine));
}

}  // namespace triga::detail
