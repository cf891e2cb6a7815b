#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

namespace triga::detail {

/// The size of one task.
struct Work {
  double flops = 0;
  double bytes = 0;
  /// What the kernels of one task pass to each other through an accelerator's memory.
  double staged_bytes = 0;

  /// One number for both: a core does about two operations while it reads a byte.
  [[nodiscard]] double effort() const;
};

/// What a device is taken to manage before a codelet has been timed on it.
struct NominalRates {
  double flops_per_second = 0;
  double bytes_per_second = 0;
  bool is_accelerator = false;
};

/// Predicts one codelet's time on one type of device. It keeps the latest timings of each class of task and
/// uses their median, so it follows a machine that changes and ignores a spike. Any thread may use it.
class PerformanceModel {
 public:
  /// The binary logarithms of a task's effort, and of its effort per byte.
  using TaskClass = std::pair<int, int>;
  /// Seconds per unit of effort, oldest first.
  using Samples = std::map<TaskClass, std::vector<double>>;

  explicit PerformanceModel(NominalRates rates, Samples samples = {});

  void record(const Work& work, double seconds);
  [[nodiscard]] double predict(const Work& work) const;

  [[nodiscard]] Samples samples() const;
  /// Only the classes that `record` has added to. Of many timings it gives means over stretches of the run,
  /// which say more about the next run than the last few do.
  [[nodiscard]] Samples learned() const;
  [[nodiscard]] std::size_t sample_count() const;

 private:
  struct Timings {
    std::vector<double> kept;
    double median = 0;
    /// Of this run, in equal stretches. The last is still filling.
    std::vector<double> sums;
    std::size_t stretch = 1;
    std::size_t count = 0;

    void add_to_run(double sample);
  };

  mutable std::mutex mutex_;
  NominalRates rates_;
  std::map<TaskClass, Timings> classes_;
};

/// The lower one, because disturbances only ever add time.
double median_of(std::vector<double> samples);

}  // namespace triga::detail
