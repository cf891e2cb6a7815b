#include "runtime/detail/engine.hpp"

#include <exception>

#include "runtime/detail/guest_mode.hpp"
#include "runtime/error.hpp"
#include "runtime/log.hpp"

namespace triga::detail {
namespace {

/// After a failure tasks do nothing, so what is still pending by then waits for a message that was never
/// sent.
constexpr double draining_seconds = 8;

std::vector<Accelerator> survey(const RuntimeOptions& options, const Home& home, Environment& environment,
                                Ranks& ranks) {
  std::vector<Accelerator> found;
  ranks.together([&] {
    validate(options);
    if (!options.rehearses && (options.imagined_node || ranks.is_imagined()))
      throw Error("an imagined machine can only rehearse");
    if (!options.imagined_node) found = find_accelerators(options.devices, home, environment);
  });
  return found;
}

}  // namespace

Engine::Engine(RuntimeOptions chosen, std::shared_ptr<Ranks> processes)
    : options(std::move(chosen)),
      ranks(std::move(processes)),
      visible_accelerators(survey(options, home, environment, *ranks)),
      placement(options.imagined_node
                    ? place_on(*options.imagined_node, options, *ranks)
                    : place(options, topology, admitted_accelerators(visible_accelerators, options.devices),
                            *ranks)),
      spill(placement.memory, options.scratch),
      session(options, topology, placement, visible_accelerators, home, environment, *ranks),
      workers(options.rehearses ? foresee_workers(topology, placement)
                                : enlist_workers(topology, placement)) {
  if (options.rehearses) {
    graph = std::make_unique<GraphWriter>(*this);
    return;
  }
  if (ranks->any(options.records_trace)) recorder = std::make_unique<Recorder>(workers.size());
  activity.attach();
  log::info("rank {} of {}: {} workers under {}, with {} of memory", ranks->rank(), ranks->count(),
            workers.size(), session.scheduler(), format_bytes(placement.memory));
}

Engine::~Engine() {
  if (graph) return;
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
