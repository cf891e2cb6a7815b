#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "runtime/detail/performance_model.hpp"
#include "runtime/detail/workers.hpp"

namespace triga::detail {

/// By how much longer a worker's tasks count when cores and GPUs share a row of tiles. A core's neighbours
/// wait their turn on the GPU, and in simulations a core without this slack held every round up.
double handicap_of(const Worker& worker, std::span<const Worker> workers);

/// When the last of `tasks` equal tasks ends, if each goes to the worker that would end it first. `seconds`
/// is one task's time on each worker, and `counts` gets the number that each is given.
double deal_tasks(std::span<const double> seconds, std::int64_t tasks, std::vector<std::int64_t>& counts);

/// Gives each of a row of tiles that are used round after round a home: one accelerator, or the cores.
///
/// A scheduler sees one task at a time, so it never pays for a transfer that only the later rounds repay, and
/// moves a tile for the gain of one task. This deals the tiles out in runs by the models' times for the tasks
/// on them, and again whenever those have changed enough.
class HomePlan {
 public:
  static constexpr int cores = -1;

  /// `tile_bytes` are those of all the buffers that belong to one tile.
  HomePlan(std::span<const Worker> workers, std::int64_t tiles, double tile_bytes)
      : workers_(workers), tiles_(tiles), tile_bytes_(tile_bytes), seconds_(workers.size()) {}

  /// The accelerator's worker or `cores` for a task that is due, which every worker must be able to run.
  /// Nothing if the tiles would not fit their homes. Any thread may ask.
  std::optional<int> home_for(std::int64_t tile, std::span<PerformanceModel* const> models, const Work& work);

 private:
  void deal();

  std::span<const Worker> workers_;
  std::int64_t tiles_;
  double tile_bytes_;
  std::mutex mutex_;
  /// What the latest tasks would take on each worker; the older ones count ever less.
  std::vector<double> seconds_;
  double heaviest_seconds_ = 0;
  std::int64_t tasks_until_deal_ = 0;
  /// Of tiles, by worker.
  std::vector<std::int64_t> counts_;
  bool is_mixed_ = false;
  bool fits_ = true;
};

}  // namespace triga::detail
