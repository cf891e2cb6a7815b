#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

namespace triga::perfmodels {

/// How one rank's run is expected to go. The counts are not whole, because a sample stands for many rounds.
struct Forecast {
  struct Worker {
    double tasks = 0;
    double busy_seconds = 0;
  };

  /// As `RankStatistics::compute_seconds`.
  double seconds = 0;
  double network_bytes = 0;
  std::vector<Worker> workers;
};

/// Adds the laps of a task graph up into a forecast.
class LapCounter {
 public:
  explicit LapCounter(std::size_t workers)
      : lap_{.workers = std::vector<Forecast::Worker>(workers)}, total_(lap_) {}

  void add_task(std::size_t worker, double start, double end, bool is_compute) {
    lap_.workers[worker].tasks += 1;
    lap_.workers[worker].busy_seconds += end - start;
    if (!is_compute) return;
    first_start_ = std::min(first_start_, start);
    last_end_ = std::max(last_end_, end);
  }

  void add_message(std::int64_t bytes) { lap_.network_bytes += static_cast<double>(bytes); }

  void end_lap(double weight) {
    if (last_end_ > first_start_) total_.seconds += weight * (last_end_ - first_start_);
    total_.network_bytes += weight * lap_.network_bytes;
    for (std::size_t worker = 0; worker < lap_.workers.size(); ++worker) {
      total_.workers[worker].tasks += weight * lap_.workers[worker].tasks;
      total_.workers[worker].busy_seconds += weight * lap_.workers[worker].busy_seconds;
    }
    lap_ = {.workers = std::vector<Forecast::Worker>(lap_.workers.size())};
    first_start_ = never;
  }

  [[nodiscard]] const Forecast& total() const { return total_; }

 private:
  static constexpr double never = std::numeric_limits<double>::infinity();

  Forecast lap_;
  Forecast total_;
  double first_start_ = never;
  double last_end_ = 0;
};

}  // namespace triga::perfmodels
