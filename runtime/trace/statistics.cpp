#include <algorithm>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>

#include "runtime/engine/engine.hpp"
#include "runtime/kernel/instruction_set.hpp"

namespace triga {

// Only for the journey between ranks.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkerStatistics, kind, name, threads, memory_budget, tasks, busy_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankStatistics, host, topology, instruction_set, node_memory,
                                   memory_budget, workers, compute_seconds, device_bytes, disk_bytes,
                                   network_bytes, peak_memory, migrations)

namespace detail {
namespace {

/// getrusage would also count the parent's memory from before this program was executed.
std::int64_t peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  std::int64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes * 1024;
}

/// StarPU's counters restart whenever they are read.
void add_transfers(Engine& engine) {
  const auto is_disk = [](int node) {
    return starpu_node_get_kind(static_cast<unsigned>(node)) == STARPU_DISK_RAM;
  };
  for (int bus = 0; bus < starpu_bus_get_count(); ++bus) {
    starpu_profiling_bus_info transfers{};
    starpu_bus_get_profiling_info(bus, &transfers);
    const bool with_disk = is_disk(starpu_bus_get_src(bus)) || is_disk(starpu_bus_get_dst(bus));
    (with_disk ? engine.disk_bytes : engine.device_bytes) += transfers.transferred_bytes;
  }
}

}  // namespace

std::vector<RankStatistics> collect_statistics(Engine& engine) {
  if (!engine.graph) add_transfers(engine);
  RankStatistics mine{.host = engine.placement.host,
                      .topology = engine.topology.describe(),
                      .instruction_set = std::string(name_of(instruction_set())),
                      .node_memory = engine.topology.memory(),
                      .memory_budget = engine.placement.memory,
                      .device_bytes = engine.device_bytes,
                      .disk_bytes = engine.disk_bytes,
                      .network_bytes = engine.network_bytes,
                      .peak_memory = peak_resident_bytes(),
                      .migrations = engine.migrations};
  double first_start = std::numeric_limits<double>::infinity();
  double last_end = 0;
  for (const Worker& worker : engine.workers) {
    mine.workers.push_back(worker.statistics);
    first_start = std::min(first_start, worker.first_start);
    last_end = std::max(last_end, worker.last_end);
  }
  mine.compute_seconds = std::max(0.0, last_end - first_start);

  std::vector<RankStatistics> all;
  const auto text = nlohmann::json(mine).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  for (const auto& theirs : engine.ranks->text_from_each(text)) all.push_back(nlohmann::json::parse(theirs));
  return all;
}

}  // namespace detail
}  // namespace triga
