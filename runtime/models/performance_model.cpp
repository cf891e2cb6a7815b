#include "runtime/models/performance_model.hpp"

#include <algorithm>
#include <cmath>

namespace triga::detail {
namespace {

constexpr std::size_t samples_kept = 9;
/// From this class up, the cost of a launch is a small part of a task's time.
constexpr int long_task = 22;

PerformanceModel::TaskClass class_of(const Work& work) {
  return {std::ilogb(work.effort()), std::ilogb(work.effort() / std::max(work.bytes, 1.0))};
}

/// How badly timings of one class suit a task. Larger tasks say more about it than smaller ones.
int distance(const PerformanceModel::TaskClass& timed, const Work& work) {
  const auto [size, intensity] = class_of(work);
  const int apart = timed.first >= size ? 2 * (timed.first - size) : 3 * (size - timed.first);
  return apart + 2 * std::abs(timed.second - intensity);
}

}  // namespace

double Work::effort() const {
  return std::max(bytes, 1.0) + flops / 2;
}

double median_of(std::vector<double> samples) {
  const auto middle = std::next(samples.begin(), (std::ssize(samples) - 1) / 2);
  std::nth_element(samples.begin(), middle, samples.end());
  return *middle;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the bindings below do change it
PerformanceModel::PerformanceModel(NominalRates rates, Samples samples) : rates_(rates) {
  for (auto& [task_class, kept] : samples) {
    std::erase_if(kept, [](double sample) { return !(sample > 0 && std::isfinite(sample)); });
    if (kept.size() > samples_kept) kept.erase(kept.begin(), kept.end() - samples_kept);
    if (!kept.empty()) classes_[task_class] = {kept, median_of(kept)};
  }
}

void PerformanceModel::record(const Work& work, double seconds) {
  if (!(seconds > 0)) return;
  const std::scoped_lock lock(mutex_);
  Timings& timings = classes_[class_of(work)];
  if (timings.kept.size() == samples_kept) timings.kept.erase(timings.kept.begin());
  timings.kept.push_back(seconds / work.effort());
  timings.median = median_of(timings.kept);
  timings.add_to_run(timings.kept.back());
}

void PerformanceModel::Timings::add_to_run(double sample) {
  /// So that one spike does not spoil its stretch.
  constexpr double most_over_median = 3;
  if (count == 2 * samples_kept * stretch) {
    for (std::size_t pair = 0; pair < samples_kept; ++pair) sums[pair] = sums[2 * pair] + sums[2 * pair + 1];
    sums.resize(samples_kept);
    stretch *= 2;
  }
  if (count++ % stretch == 0) sums.push_back(0);
  sums.back() += std::min(sample, most_over_median * median);
}

double PerformanceModel::predict(const Work& work) const {
  const double traffic = std::max(work.bytes, 1.0) + (rates_.is_accelerator ? work.staged_bytes : 0);
  const double nominal = std::max(work.flops / rates_.flops_per_second, traffic / rates_.bytes_per_second);
  const std::scoped_lock lock(mutex_);
  if (classes_.empty()) return nominal;
  auto nearest = classes_.find(class_of(work));
  if (nearest == classes_.end())
    nearest =
        std::ranges::min_element(classes_, {}, [&](const auto& it) { return distance(it.first, work); });

  const int size = nearest->first.first;
  const double effort = work.effort();
  // A small task's time is mostly launch cost. Scaling that up would bar a GPU from the large tasks it is
  // best at, and then it would never be timed on one.
  const double timed = size >= long_task ? effort : std::min(std::ldexp(2.0, size), effort);
  return nearest->second.median * timed + nominal * (1 - timed / effort);
}

PerformanceModel::Samples PerformanceModel::samples() const {
  const std::scoped_lock lock(mutex_);
  Samples samples;
  for (const auto& [task_class, timings] : classes_) samples[task_class] = timings.kept;
  return samples;
}

PerformanceModel::Samples PerformanceModel::learned() const {
  const std::scoped_lock lock(mutex_);
  Samples samples;
  for (const auto& [task_class, timings] : classes_) {
    if (timings.count > 0 && timings.stretch == 1) samples[task_class] = timings.kept;
    const std::size_t full = timings.count / timings.stretch;
    for (std::size_t index = 0; timings.stretch > 1 && index < samples_kept; ++index) {
      samples[task_class].push_back(timings.sums[index * full / samples_kept] /
                                    static_cast<double>(timings.stretch));
    }
  }
  return samples;
}

std::size_t PerformanceModel::sample_count() const {
  const std::scoped_lock lock(mutex_);
  std::size_t count = 0;
  for (const auto& [task_class, timings] : classes_) count += timings.kept.size();
  return count;
}

}  // namespace triga::detail
