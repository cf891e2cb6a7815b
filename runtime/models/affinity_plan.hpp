#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "runtime/machine/worker.hpp"
#include "runtime/models/device_subsets.hpp"
#include "runtime/models/performance_model.hpp"

namespace triga::detail {

/// Gives each of a row of tiles that are used round after round an affinity: one accelerator, or the cores.
///
/// A scheduler sees one task at a time, so it never pays for a transfer that only the later rounds repay, and
/// moves a tile for the gain of one task. This assigns ranges of tiles by the models' times for the tasks
/// on them, and again whenever those have changed enough.
class AffinityPlan {
 public:
  static constexpr int cores = -1;

  /// `tile_bytes` are those of all the buffers that belong to each tile, and stand for its work.
  AffinityPlan(std::span<const Worker> workers, std::vector<double> tile_bytes);

  /// The worker, or `cores` for any of those, for a task that is due, which every worker must be able to run.
  /// Nothing if the tiles would not fit their devices. Any thread may ask.
  std::optional<int> worker_for(std::int64_t tile, std::span<PerformanceModel* const> models,
                                const Work& work);

  /// Assigns the tiles by a task with so many `items` on each, before any is due.
  void foresee(const Codelet& codelet, std::span<PerformanceModel* const> models,
               std::span<const double> items);

  /// The worker that has the tile in the latest assignment, if there is one and it fits.
  std::optional<std::size_t> home_of(std::int64_t tile);

 private:
  [[nodiscard]] std::size_t holder_of(std::int64_t tile) const;
  [[nodiscard]] std::vector<double> seconds_for(std::span<PerformanceModel* const> models,
                                                const Work& work) const;
  void replan();
  [[nodiscard]] bool knows_each_tile() const;
  /// A tile's time on a worker, in a device subset whose workers take `seconds`.
  [[nodiscard]] double cost_of(std::size_t tile, std::size_t worker, std::span<const double> seconds) const;
  [[nodiscard]] std::vector<std::int64_t> split_tiles(std::span<const double> seconds) const;

  std::span<const Worker> workers_;
  std::vector<double> tile_bytes_;
  /// Tiles that differ by little are treated as equals, which spreads them most evenly.
  bool are_alike_;
  std::mutex mutex_;
  /// What the latest tasks would take on each worker; the older ones count ever less.
  std::vector<double> seconds_;
  /// Of unlike tiles, what each one's main task would take on each worker. A device may be far slower on a
  /// thin tile than on others.
  std::vector<std::vector<double>> by_tile_;
  /// Whether the latest assignment used those.
  bool goes_by_tile_ = false;
  double greatest_effort_ = 0;
  std::int64_t tasks_until_replan_ = 0;
  /// Of tiles, by worker.
  std::vector<std::int64_t> counts_;
  DeviceSubset subset_;
  bool fits_ = true;
};

/// Where the tasks on a buffer run; see `Homes`.
struct Affinity {
  std::shared_ptr<AffinityPlan> plan;
  std::int64_t tile = 0;
  /// Where there is no plan: a bit for each worker of a NUMA domain. Empty if any may run them.
  std::span<std::uint32_t> workers;
};

}  // namespace triga::detail
