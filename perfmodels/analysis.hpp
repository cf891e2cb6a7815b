#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "runtime/trace/statistics.hpp"
#include "runtime/trace/trace.hpp"

namespace triga::perfmodels {

/// What a trace says of the time from its first compute task to its last.
struct Analysis {
  struct Worker {
    int rank = 0;
    /// Within its rank.
    int number = 0;
    std::int64_t tasks = 0;
    double compute_seconds = 0;
    /// In tasks that read, parse or write.
    double host_seconds = 0;
    /// For data on its way to the worker's memory.
    double waiting_seconds = 0;
    /// Its part of the work, with each task weighed by its bytes and flops.
    double share = 0;
  };
  /// The tasks of one codelet on one kind of device.
  struct Kernel {
    std::string codelet;
    DeviceKind kind = DeviceKind::cpu;
    std::int64_t tasks = 0;
    double seconds = 0;
    double predicted_seconds = 0;
    /// The median of |predicted / measured - 1|.
    double typical_error = 0;
  };

  double start = 0;
  double seconds = 0;
  /// No schedule of the same tasks is shorter.
  double lower_bound_seconds = 0;
  double longest_chain_seconds = 0;
  /// Of all the workers' time, outside tasks.
  double idle_share = 0;
  std::vector<Worker> workers;
  /// The longest first.
  std::vector<Kernel> kernels;
  /// What held the tasks back: "kernels", "dependencies", "imbalance", "files", "transfers", "overhead",
  /// "network" or "waiting"; "nothing" if there were none.
  std::string limit;
  /// The evidence for that, in a sentence or two.
  std::string explanation;
};

Analysis analyse(std::span<const RankStatistics> ranks, std::span<const RankTrace> traces);

}  // namespace triga::perfmodels
