#include "runtime/detail/performance_model.hpp"

#include <algorithm>
#include <cmath>

namespace triga::detail {
namespace {

constexpr std::size_t samples_kept = 9;

double bytes_of(const Work& work) {
  return std::max(work.bytes, 1.0);
}

/// The lower median, because disturbances only ever add time.
double median(const std::vector<double>& samples) {
  std::array<double, samples_kept> sorted{};
  auto* const end = std::partial_sort_copy(samples.begin(), samples.end(), sorted.begin(), sorted.end());
  return sorted.at(static_cast<std::size_t>(end - sorted.begin() - 1) / 2);
}

}  // namespace

PerformanceModel::PerformanceModel(NominalRates rates, Samples samples)
    : rates_(rates), samples_(std::move(samples)) {
  for (auto& [size, kept] : samples_) {
    std::erase_if(kept, [](double sample) { return !(sample > 0 && std::isfinite(sample)); });
    if (kept.size() > samples_kept) kept.erase(kept.begin(), kept.end() - samples_kept);
    if (!kept.empty()) medians_[size] = median(kept);
  }
}

void PerformanceModel::record(const Work& work, double seconds) {
  if (!(seconds > 0)) return;
  const int size = std::ilogb(bytes_of(work));
  const std::scoped_lock lock(mutex_);
  auto& kept = samples_[size];
  if (kept.size() == samples_kept) kept.erase(kept.begin());
  kept.push_back(seconds / bytes_of(work));
  medians_[size] = median(kept);
  has_learned_ = true;
}

double PerformanceModel::predict(const Work& work) const {
  const double bytes = bytes_of(work);
  const auto nominal = [&](double scale) {
    return scale * std::max(work.flops / rates_.flops_per_second, bytes / rates_.bytes_per_second);
  };
  const int size = std::ilogb(bytes);
  const std::scoped_lock lock(mutex_);
  if (medians_.empty()) return nominal(1);
  if (const auto above = medians_.lower_bound(size); above != medians_.end()) return above->second * bytes;

  // A small task's time is mostly launch cost. Scaling that up would bar a GPU from the large tasks it is
  // best at, and then it would never be timed on one.
  const auto [largest, seconds_per_byte] = *medians_.rbegin();
  const double timed_bytes = std::min(std::ldexp(2.0, largest), bytes);
  return seconds_per_byte * timed_bytes + nominal(1 - timed_bytes / bytes);
}

PerformanceModel::Samples PerformanceModel::samples() const {
  const std::scoped_lock lock(mutex_);
  return samples_;
}

std::size_t PerformanceModel::sample_count() const {
  const std::scoped_lock lock(mutex_);
  std::size_t count = 0;
  for (const auto& [size, kept] : samples_) count += kept.size();
  return count;
}

bool PerformanceModel::has_learned() const {
  const std::scoped_lock lock(mutex_);
  return has_learned_;
}

}  // namespace triga::detail
