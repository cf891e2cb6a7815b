#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/machine/worker_statistics.hpp"
#include "runtime/options.hpp"
#include "runtime/ranks.hpp"

namespace triga {

/// One rank's resources, and what it has done since the runtime started.
struct RankStatistics {
  std::string host;
  std::string topology;
  std::string instruction_set;
  std::int64_t node_memory = 0;
  std::int64_t memory_budget = 0;
  std::vector<WorkerStatistics> workers;

  /// Wall time from the start of the first task to the end of the last.
  double compute_seconds = 0;
  /// CPU time of the thread that submits the tasks, in that span and without any that it runs itself.
  double submit_seconds = 0;
  std::int64_t device_bytes = 0;
  std::int64_t disk_bytes = 0;
  /// Tiles and parts of vectors that this rank sent.
  std::int64_t network_bytes = 0;
  std::int64_t peak_memory = 0;
  /// How often its share of the work has changed.
  std::int64_t migrations = 0;
};

namespace detail {

/// Collective. Adds this process's peak memory to `mine`, and returns those of all ranks.
std::vector<RankStatistics> gather_statistics(Ranks& ranks, RankStatistics mine);

}  // namespace detail
}  // namespace triga
