#include "runtime/dry_run/dry_run_backend.hpp"
#include <sys/mman.h>
#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>
#include <set>
#include "runtime/engine/storage.hpp"
#include "runtime/error.hpp"
#include "runtime/interruption.hpp"

namespace triga::detail {
namespace {

/// About half a gigabyte.
constexpr std::size_t most_steps = 4'000'000;

struct RecordedBuffer final : BufferState {
  static RecordedBuffer& of(Storage& storage) { return storage.state<RecordedBuffer>(); }

  /// In the graph.
  std::int32_t number = -1;
  /// What the host has written.
  std::shared_ptr<std::byte> memory;
  /// The ranks that hold a current copy of a shared buffer.
  std::set<int> copies;
};

/// Large ones take no memory until they are written.
std::shared_ptr<std::byte> allocate_zeros(std::int64_t bytes) {
  const auto size = static_cast<std::size_t>(bytes + buffer_word);
  // calloc writes up to 32 MiB of zeros itself.
  constexpr std::size_t mapped_from = 256 << 10;
  if (size >= mapped_from) {
    void* mapping =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    return {static_cast<std::byte*>(mapping), [size](std::byte* start) { munmap(start, size); }};
  }
  // NOLINTNEXTLINE(cppcoreguidelines-no-malloc)
  auto* memory = static_cast<std::byte*>(std::calloc(size, 1));
  if (memory == nullptr) throw std::bad_alloc();
  return {memory, std::free};
}

}  // namespace

std::unique_ptr<Backend> start_dry_run(const RuntimeOptions& options, const Node& node, const Ranks& ranks) {
  return std::make_unique<DryRunBackend>(options, node, ranks);
}

DryRunBackend::DryRunBackend(const RuntimeOptions& options, const Node& node, const Ranks& ranks)
    : ranks_(ranks),
      is_node_simulated_(options.simulated_node.has_value()),
      workers_(planned_workers(node.topology, node.placement)),
      models_(workers_, options.simulated_node, node.cache) {
  graph_.memory_budget = node.placement.memory;
  for (const Worker& worker : workers_) graph_.workers.push_back(worker.statistics.kind);
  for (const Accelerator& device : node.placement.accelerators) graph_.device_memory = device.memory;
}

GraphStep::Use DryRunBackend::use(Storage& storage, Access mode) {
  std::int32_t& number = RecordedBuffer::of(storage).number;
  if (number < 0) {
    number = static_cast<std::int32_t>(graph_.buffer_bytes.size());
    graph_.buffer_bytes.push_back(storage.bytes());
    held_bytes_ += storage.bytes();
    graph_.peak_bytes = std::max(graph_.peak_bytes, held_bytes_);
  }
  return {number, mode};
}

void DryRunBackend::add(GraphStep step, std::span<Storage* const> buffers, Access mode) {
  for (; collectives_ < ranks_.collective_calls(); ++collectives_)
    graph_.steps.push_back({.kind = GraphStep::Kind::collective});
  for (Storage* storage : buffers) step.uses.push_back(use(*storage, mode));
  graph_.steps.push_back(std::move(step));
}

void DryRunBackend::submit(Submission task) {
  if (ranks_.count() == 1) throw_if_stopped();
  if (graph_.steps.size() * static_cast<std::size_t>(ranks_.is_simulated() ? ranks_.count() : 1) > most_steps)
    throw Error("the run has too many tasks for a dry run; give a larger tile size or a smaller problem");
  const auto& timed = models_.models_of(task.codelet);
  GraphStep step{.is_compute = task.is_compute, .priority = task.priority};
  if (const auto& plan = task.affinity.plan) {
    const std::optional<int> worker = plan->worker_for(task.affinity.tile, timed, task.work);
    if (worker == AffinityPlan::cores) {
      task.kinds = only(DeviceKind::cpu);
    } else if (worker) {
      step.worker = *worker;
    }
  }
  for (const Operand& operand : task.operands) {
    if (operand.storage == nullptr) continue;
    step.uses.push_back(use(*operand.storage, operand.mode));
    if (operand.mode != Access::read) operand.storage->mark_written();
  }
  for (std::size_t worker = 0; worker < timed.size(); ++worker) {
    const DeviceKind kind = workers_[worker].statistics.kind;
    double& seconds = step.seconds.at(static_cast<std::size_t>(kind));
    if (!contains(task.kinds, kind) || seconds > 0) continue;
    seconds = ModelRegistry::overhead_seconds(kind) + timed[worker]->predict(task.work);
    if (task.copies.codelet != nullptr)
      seconds += models_.models_of(*task.copies.codelet)[worker]->predict(task.copies.work);
    if (!is_node_simulated_ && timed[worker]->sample_count() == 0) graph_.untimed.emplace(task.codelet.name);
  }
  add(std::move(step));
}

void DryRunBackend::run_on_this_thread(const Submission& task) {
  if (task.is_compute) throw InputError("a dry run of this solver needs a CPU among its devices");
  constexpr double bytes_per_second = 10e9;
  for (const Operand& operand : task.operands) {
    const double seconds = static_cast<double>(operand.storage->bytes()) / bytes_per_second;
    add({.kind = GraphStep::Kind::host_access, .seconds = {seconds}}, {&operand.storage, 1}, operand.mode);
    if (operand.mode != Access::read) operand.storage->mark_written();
  }
}

void DryRunBackend::send(Storage& storage, int rank, std::int64_t tag) {
  add({.kind = GraphStep::Kind::send, .other_rank = rank, .tag = tag}, std::array{&storage});
}

void DryRunBackend::receive(Storage& storage, int rank, std::int64_t tag) {
  add({.kind = GraphStep::Kind::receive, .other_rank = rank, .tag = tag}, std::array{&storage},
      Access::write);
}

bool DryRunBackend::note_copy(Storage& storage, int runner) {
  return RecordedBuffer::of(storage).copies.insert(runner).second;
}

void DryRunBackend::forget_copies(Storage& storage) {
  if (storage.has_state()) RecordedBuffer::of(storage).copies.clear();
}

void* DryRunBackend::open_view(Storage& storage, Access mode, const void* /*view*/) {
  add({.kind = GraphStep::Kind::host_access}, std::array{&storage}, mode);
  std::shared_ptr<std::byte>& memory = RecordedBuffer::of(storage).memory;
  if (!memory) memory = storage.is_evictable() ? allocate_zeros(storage.bytes()) : storage.place();
  if (mode != Access::read) storage.mark_written();
  return memory.get();
}

void DryRunBackend::fetch(Storage& storage) {
  add({.kind = GraphStep::Kind::fetch}, std::array{&storage});
}

void DryRunBackend::release(Storage& storage) {
  if (RecordedBuffer::of(storage).number < 0) return;
  add({.kind = GraphStep::Kind::release, .uses = {use(storage, Access::update)}});
  held_bytes_ -= storage.bytes();
}

void DryRunBackend::restart_compute() {
  graph_.steps.clear();
  graph_.untimed.clear();
  collectives_ = ranks_.collective_calls();
}

}  // namespace triga::detail
