#include "runtime/trace/statistics.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

namespace triga {

// Only for the journey between ranks.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkerStatistics, kind, name, threads, memory_budget, tasks, busy_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankStatistics, host, topology, instruction_set, node_memory,
                                   memory_budget, workers, compute_seconds, submit_seconds, device_bytes,
                                   disk_bytes, network_bytes, peak_memory, migrations)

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

}  // namespace

std::vector<RankStatistics> gather_statistics(Ranks& ranks, RankStatistics mine) {
  mine.peak_memory = peak_resident_bytes();
  std::vector<RankStatistics> all;
  const auto text = nlohmann::json(mine).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  for (const auto& theirs : ranks.text_from_each(text)) all.push_back(nlohmann::json::parse(theirs));
  return all;
}

}  // namespace detail
}  // namespace triga
