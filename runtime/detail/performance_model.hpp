#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

namespace triga::detail {

/// The size of one task.
struct Work {
  double flops = 0;
  double bytes = 0;
};

/// What a device is taken to manage before a codelet has been timed on it.
struct NominalRates {
  double flops_per_second = 0;
  double bytes_per_second = 0;
};

/// Predicts one codelet's time on one type of device. It keeps the latest timings of each task size and uses
/// their median, so it follows a machine that changes and ignores a spike. Any thread may use it.
class PerformanceModel {
 public:
  /// Seconds per byte, oldest first, by the binary logarithm of the task's bytes.
  using Samples = std::map<int, std::vector<double>>;

  explicit PerformanceModel(NominalRates rates, Samples samples = {});

  void record(const Work& work, double seconds);
  [[nodiscard]] double predict(const Work& work) const;

  [[nodiscard]] Samples samples() const;
  [[nodiscard]] std::size_t sample_count() const;
  /// Whether `record` has kept a timing.
  [[nodiscard]] bool has_learned() const;

 private:
  mutable std::mutex mutex_;
  NominalRates rates_;
  Samples samples_;
  std::map<int, double> medians_;
  bool has_learned_ = false;
};

}  // namespace triga::detail
