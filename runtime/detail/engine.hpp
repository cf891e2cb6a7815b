#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/detail/activity.hpp"
#include "runtime/detail/dispatcher.hpp"
#include "runtime/detail/graph_writer.hpp"
#include "runtime/detail/model_book.hpp"
#include "runtime/detail/numa_domains.hpp"
#include "runtime/detail/recorder.hpp"
#include "runtime/detail/session.hpp"
#include "runtime/detail/spill.hpp"
#include "runtime/detail/workers.hpp"

namespace triga::detail {

/// Everything behind a `Runtime`, in the order in which it starts. Buffers keep it alive.
struct Engine {
  Engine(RuntimeOptions chosen, std::shared_ptr<Ranks> processes);
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  RuntimeOptions options;
  const std::shared_ptr<Ranks> ranks;
  const Home home;
  Environment environment;
  const Topology topology;
  const std::vector<Accelerator> visible_accelerators;
  const Placement placement;
  Spill spill;
  Activity activity;
  ModelBook models{*this};
  Dispatcher dispatcher{*this};
  Session session;
  std::vector<Worker> workers;
  NumaDomains numa{workers, topology};
  /// Each exists only if the options ask for it.
  std::unique_ptr<Recorder> recorder;
  std::unique_ptr<GraphWriter> graph;
  std::optional<DeviceKind> confined_to;

  /// Tags are handed out by collective calls, so they agree between ranks.
  std::int64_t next_tag = 0;
  std::int64_t network_bytes = 0;
  std::int64_t device_bytes = 0;
  std::int64_t disk_bytes = 0;
  std::int64_t migrations = 0;
  /// Handles given up during a failure, with their memory.
  std::vector<std::pair<starpu_data_handle_t, std::shared_ptr<std::byte>>> abandoned;
};

/// Collective. No task may be running.
std::vector<RankStatistics> collect_statistics(Engine& engine);

}  // namespace triga::detail
