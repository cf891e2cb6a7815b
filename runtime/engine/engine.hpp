#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runtime/dry_run/dry_run_backend.hpp"
#include "runtime/engine/starpu/copy_status.hpp"
#include "runtime/engine/starpu/dispatcher.hpp"
#include "runtime/engine/starpu/live_views.hpp"
#include "runtime/engine/starpu/session.hpp"
#include "runtime/engine/starpu/spill.hpp"
#include "runtime/engine/starpu/throttle.hpp"
#include "runtime/engine/starpu/tile_allocator.hpp"
#include "runtime/engine/starpu/workers.hpp"
#include "runtime/machine/numa_domains.hpp"
#include "runtime/models/model_registry.hpp"
#include "runtime/trace/recorder.hpp"

namespace triga::detail {

/// Everything behind a `Runtime`, in the order in which it starts. Buffers keep it alive.
struct Engine {
  Engine(RuntimeOptions chosen, std::shared_ptr<Ranks> processes);
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  /// Call it before submitting a task or a message. Throws `Error` if only the end of a view could make room.
  void admit(std::span<const LiveViews::Use> uses);
  /// Waits for every task and message, before a collective call. Throws `Error` if a view holds any back.
  void drain();
  /// Throws `Error` for a call that would wait for ever, and sees to it that the other ranks learn of it.
  [[noreturn]] void refuse(const std::string& message);
  /// Throws `InputError` with the budget and `need`; or `Error`, if `ulimit` has set the budget.
  [[noreturn]] void refuse_budget(const std::string& need) const;

  RuntimeOptions options;
  const std::shared_ptr<Ranks> ranks;
  const CacheDirectory cache;
  Environment environment;
  const Topology topology;
  const std::vector<Accelerator> visible_accelerators;
  const Placement placement;
  /// Null unless `ulimit` restricts the memory.
  const std::unique_ptr<TileAllocator> allocator;
  Spill spill;
  LiveViews views;
  Throttle activity{views};
  CopyStatus copies{*ranks};
  ModelRegistry models{*this};
  Dispatcher dispatcher{*this};
  Session session;
  std::vector<Worker> workers;
  NumaDomains numa{workers, topology};
  /// Each exists only if the options ask for it.
  std::unique_ptr<Recorder> recorder;
  std::unique_ptr<DryRunBackend> graph;
  std::optional<DeviceKind> confined_to;

  /// Tags are handed out by collective calls, so they agree between ranks.
  std::int64_t next_tag = 0;
  std::int64_t network_bytes = 0;
  std::int64_t device_bytes = 0;
  std::int64_t disk_bytes = 0;
  std::int64_t migrations = 0;
  bool has_refused = false;
  /// Handles whose tasks could not be waited for, with their memory.
  std::vector<std::pair<starpu_data_handle_t, std::shared_ptr<std::byte>>> abandoned;
};

/// Collective. No task may be running.
std::vector<RankStatistics> collect_statistics(Engine& engine);

}  // namespace triga::detail
