#include "runtime/engine/engine.hpp"

#include <algorithm>
#include <exception>

#include "runtime/comm/mpi_communicator.hpp"
#include "runtime/comm/watchdog.hpp"
#include "runtime/error.hpp"
#include "runtime/support/guest_mode.hpp"
#include "runtime/support/log.hpp"

namespace triga::detail {
namespace {

/// After a failure tasks do nothing, so what is still pending by then waits for a message that was never
/// sent.
constexpr double draining_seconds = 8;

std::vector<Accelerator> survey(const RuntimeOptions& options, const CacheDirectory& home,
                                Environment& environment, Ranks& ranks) {
  std::vector<Accelerator> found;
  ranks.together([&] {
    validate(options);
    if (!options.rehearses && (options.simulated_node || ranks.is_simulated()))
      throw Error("an imagined machine can only rehearse");
    const auto space = AddressSpace::measure();
    if (space && std::ranges::count(options.devices, DeviceKind::opencl) > 0)
      space->require(2 * opencl_compiler_bytes, "OpenCL");
    if (!options.simulated_node) found = find_accelerators(options.devices, home, environment);
  });
  return found;
}

std::unique_ptr<TileAllocator> make_allocator(const RuntimeOptions& options, const Placement& placement,
                                              Ranks& ranks) {
  // For CUDA, StarPU's own allocator pins the memory. A second runtime must leave the first one's in place.
  const bool has_cuda = std::ranges::count(placement.accelerators, DeviceKind::cuda, &Accelerator::kind) > 0;
  if (!placement.address_space || options.rehearses || has_cuda || starpu_is_initialized() != 0)
    return nullptr;
  return std::make_unique<TileAllocator>(ranks, buffer_alignment, placement.address_space->limit);
}

/// Before this rank waits for messages, which it would do for ever if the ranks differ.
void log_end_of_submission(const Ranks& ranks) {
  if (ranks.count() == 1 || ranks.communicators() == nullptr) return;
  CallLog& calls = ranks.communicators()->watchdog->calls();
  const bool has_failed = ranks.has_failed() || std::uncaught_exceptions() > 0;
  has_failed ? calls.add_failure() : calls.add_collective(ranks.collective_calls() + 1);
}

}  // namespace

Engine::Engine(RuntimeOptions chosen, std::shared_ptr<Ranks> processes)
    : options(std::move(chosen)),
      ranks(std::move(processes)),
      visible_accelerators(survey(options, home, environment, *ranks)),
      placement(options.simulated_node
                    ? place_on(*options.simulated_node, options, *ranks)
                    : place(options, topology, admitted_accelerators(visible_accelerators, options.devices),
                            *ranks)),
      allocator(make_allocator(options, placement, *ranks)),
      spill(placement.memory, options.scratch, *ranks, allocator.get()),
      session(options, topology, placement, visible_accelerators, home, environment, *ranks),
      workers(options.rehearses ? planned_workers(topology, placement)
                                : running_workers(topology, placement)) {
  if (options.rehearses) {
    graph = std::make_unique<DryRunBackend>(*this);
    return;
  }
  if (ranks->any(options.records_trace)) recorder = std::make_unique<Recorder>(workers.size());
  activity.attach();
  log::info("rank {} of {}: {} workers under {}, with {} of memory", ranks->rank(), ranks->count(),
            workers.size(), session.scheduler(), format_bytes(placement.memory));
}

void Engine::admit(std::span<const LiveViews::Use> uses) {
  if (views.held_back() + 1 >= activity.limit()) {
    refuse(
        fmt::format("{} tasks wait for a HostView that is still alive; end the view before submitting more",
                    views.held_back()));
  }
  views.add(uses);
}

void Engine::drain() {
  if (views.held_back() > 0)
    refuse("tasks wait for a HostView that is still alive; end the view before waiting for them");
  log_end_of_submission(*ranks);
  activity.wait_until_idle();
}

void Engine::refuse(const std::string& message) {
  if (ranks->count() > 1) {
    ranks->record_failure(std::make_exception_ptr(Error(message)));
    has_refused = true;
  }
  throw Error(message);
}

void Engine::refuse_budget(const std::string& need) const {
  const std::string budget = format_bytes(placement.memory);
  if (!placement.address_space || options.memory == placement.memory)
    throw InputError(fmt::format("a memory budget of {} is too small{}", budget, need));
  throw Error(fmt::format("`{}` leaves a memory budget of {}, which is too small{}",
                          placement.address_space->limit, budget, need));
}

Engine::~Engine() {
  if (graph) return;
  try {
    if (has_refused) ranks->check();
  } catch (const Error& /*known*/) {  // NOLINT(bugprone-empty-catch): this rank has thrown it already
  }
  const bool may_be_stuck = ranks->count() > 1 && (ranks->has_failed() || std::uncaught_exceptions() > 0);
  if (may_be_stuck && !activity.wait_until_idle(draining_seconds)) ranks->abort();
  activity.wait_until_idle();
  activity.keep_awake();
  for (const auto& [handle, memory] : abandoned) starpu_data_unregister_no_coherency(handle);
  starpu_task_wait_for_all();
  // Kernels must be released before their contexts.
  for (Worker& worker : workers) worker.compiled.clear();
  for (Worker& worker : workers) worker.scratch.reset();
  session.stop();
  try {
    models.save();
  } catch (const std::exception& error) {
    log::write(log::Level::warning, error.what());
  }
}

}  // namespace triga::detail
