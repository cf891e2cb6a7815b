#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "runtime/detail/performance_model.hpp"
#include "runtime/detail/workers.hpp"

namespace triga::detail {

struct Engine;

/// Whether tiles get homes on devices.
bool keeps_homes(const Engine& engine);

/// By how much longer a worker's tasks count when cores and GPUs share a row of tiles. A core's neighbours
/// wait their turn on the GPU, and in simulations a core without this slack held every round up.
double handicap_of(const Worker& worker, std::span<const Worker> workers);

inline constexpr double usual_tile_bytes = 8 << 20;

/// What each worker takes for a byte of such a task's buffers; infinite if it cannot run it. One size stands
/// for all, or the noise between the timings of two would choose the tiles.
std::vector<double> seconds_per_byte(Engine& engine, const Codelet& codelet, double items_per_byte);

/// When the last of `tasks` equal tasks ends, if each goes to the worker that would end it first. `seconds`
/// is one task's time on each worker, and `counts` gets the number that each is given.
double deal_tasks(std::span<const double> seconds, std::int64_t tasks, std::vector<std::int64_t>& counts);

/// The least time for which `fits` is true, to a small fraction. It must be true of `enough`.
template <class Fits>
double least_time(double enough, Fits fits) {
  double too_little = 0;
  for (int halving = 0; halving < 40; ++halving) {
    const double middle = (too_little + enough) / 2;
    (fits(middle) ? enough : too_little) = middle;
  }
  return enough;
}

/// Whether the cores and whether the accelerators take part, from the simplest choice on.
inline constexpr std::array<std::pair<bool, bool>, 3> line_ups{{{true, false}, {false, true}, {true, true}}};

/// The workers' `seconds` in a line-up: infinite for those left out, and with handicaps if all take part.
std::vector<double> lined_up(std::vector<double> seconds, std::span<const Worker> workers,
                             std::pair<bool, bool> line_up);

/// Gives each of a row of tiles that are used round after round a home: one accelerator, or the cores.
///
/// A scheduler sees one task at a time, so it never pays for a transfer that only the later rounds repay, and
/// moves a tile for the gain of one task. This deals the tiles out in runs by the models' times for the tasks
/// on them, and again whenever those have changed enough.
class HomePlan {
 public:
  static constexpr int cores = -1;

  /// `tile_bytes` are those of all the buffers that belong to each tile, and stand for its work.
  HomePlan(std::span<const Worker> workers, std::vector<double> tile_bytes);

  /// The worker, or `cores` for any of those, for a task that is due, which every worker must be able to run.
  /// Nothing if the tiles would not fit their homes. Any thread may ask.
  std::optional<int> home_for(std::int64_t tile, std::span<PerformanceModel* const> models, const Work& work);

  [[nodiscard]] double bytes_of(std::int64_t tile) const { return tile_bytes_[tile]; }

 private:
  void deal();
  [[nodiscard]] bool knows_each_tile() const;
  /// A tile's time on a worker, in a line-up whose workers take `seconds`.
  [[nodiscard]] double cost_of(std::size_t tile, std::size_t worker, std::span<const double> seconds) const;
  [[nodiscard]] std::vector<std::int64_t> deal_runs(std::span<const double> seconds) const;

  std::span<const Worker> workers_;
  std::vector<double> tile_bytes_;
  /// Tiles that differ by little are dealt as equals, which spreads them most evenly.
  bool are_alike_;
  std::mutex mutex_;
  /// What the latest tasks would take on each worker; the older ones count ever less.
  std::vector<double> seconds_;
  /// Of unlike tiles, what each one's main task would take on each worker. A device may be far slower on a
  /// thin tile than on others.
  std::vector<std::vector<double>> by_tile_;
  /// Whether the latest deal used those.
  bool goes_by_tile_ = false;
  double greatest_effort_ = 0;
  std::int64_t tasks_until_deal_ = 0;
  /// Of tiles, by worker.
  std::vector<std::int64_t> counts_;
  std::pair<bool, bool> line_up_;
  bool fits_ = true;
};

}  // namespace triga::detail
