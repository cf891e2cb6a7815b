#include "runtime/models/affinity_plan.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "runtime/support/numbers.hpp"
#include "runtime/support/partition.hpp"

namespace triga::detail {
namespace {

/// What one more kind of device must gain, since the models do not see the halos and vectors that pass
/// between them; and what moving tiles must gain.
constexpr double least_gain = 1.05;
constexpr std::int64_t tasks_per_tile_between_plans = 8;
/// The rest is for what passes through.
constexpr double usable_share = 0.8;

}  // namespace

AffinityPlan::AffinityPlan(std::span<const Worker> workers, std::vector<double> tile_bytes)
    : workers_(workers),
      tile_bytes_(std::move(tile_bytes)),
      are_alike_(tile_bytes_.empty() ||
                 std::ranges::max(tile_bytes_) <= 1.25 * std::ranges::min(tile_bytes_)),
      seconds_(workers.size()),
      by_tile_(tile_bytes_.size()) {}

std::vector<double> AffinityPlan::seconds_for(std::span<PerformanceModel* const> models,
                                              const Work& work) const {
  std::vector<double> seconds(workers_.size());
  for (std::size_t worker = 0; worker < seconds.size(); ++worker) {
    const bool is_like_last = worker > 0 && models[worker] == models[worker - 1];
    seconds[worker] = is_like_last ? seconds[worker - 1]
                                   : ModelRegistry::overhead_seconds(workers_[worker].statistics.kind) +
                                         models[worker]->predict(work);
  }
  return seconds;
}

void AffinityPlan::foresee(const Codelet& codelet, std::span<PerformanceModel* const> models,
                           std::span<const double> items) {
  const std::scoped_lock lock(mutex_);
  for (std::size_t tile = 0; tile < items.size(); ++tile) {
    const Work work = work_of(codelet, items[tile], tile_bytes_[tile]);
    const std::vector<double> seconds = seconds_for(models, work);
    greatest_effort_ = std::max(greatest_effort_, work.effort());
    std::ranges::transform(seconds_, seconds, seconds_.begin(), std::plus());
    if (!are_alike_) by_tile_[tile] = seconds;
  }
  if (!items.empty()) replan();
}

std::optional<int> AffinityPlan::worker_for(std::int64_t tile, std::span<PerformanceModel* const> models,
                                            const Work& work) {
  const std::vector<double> seconds = seconds_for(models, work);
  const std::scoped_lock lock(mutex_);
  // The tasks that set tiles up say little about the real work, when that begins.
  const bool is_new_work = work.effort() > 2 * greatest_effort_;
  if (is_new_work) greatest_effort_ = work.effort();
  for (std::size_t worker = 0; worker < seconds.size(); ++worker)
    seconds_[worker] = seconds[worker] + (is_new_work ? 0 : seconds_[worker]);
  bool is_due = are_alike_ ? is_new_work : counts_.empty();
  if (!are_alike_) {
    if (is_new_work) std::ranges::fill(by_tile_, std::vector<double>());
    if (4 * work.effort() / tile_bytes_[tile] > greatest_effort_ / std::ranges::max(tile_bytes_)) {
      const bool was_unknown = std::exchange(by_tile_[tile], seconds).empty();
      // A thin tile's bytes are mostly halo, so unlike tiles wait until each has shown its work.
      is_due |= was_unknown && knows_each_tile();
    }
  }
  if (is_due || --tasks_until_replan_ <= 0) replan();
  if (!fits_) return std::nullopt;

  const std::size_t worker = holder_of(tile);
  // A slab was cut for its core, and would hold a whole round up if it were queued behind another.
  return is_core(workers_[worker]) && are_alike_ ? cores : static_cast<int>(worker);
}

std::optional<std::size_t> AffinityPlan::home_of(std::int64_t tile) {
  const std::scoped_lock lock(mutex_);
  return counts_.empty() || !fits_ ? std::nullopt : std::optional(holder_of(tile));
}

std::size_t AffinityPlan::holder_of(std::int64_t tile) const {
  std::size_t worker = 0;
  while (tile >= counts_[worker]) tile -= counts_[worker++];
  return worker;
}

bool AffinityPlan::knows_each_tile() const {
  return std::ranges::none_of(by_tile_, &std::vector<double>::empty);
}

double AffinityPlan::cost_of(std::size_t tile, std::size_t worker, std::span<const double> seconds) const {
  return seconds[worker] * (goes_by_tile_ ? by_tile_[tile][worker] / seconds_[worker] : tile_bytes_[tile]);
}

std::vector<std::int64_t> AffinityPlan::split_tiles(std::span<const double> seconds) const {
  std::vector<std::int64_t> counts;
  const auto fits = [&](double limit) {
    std::size_t tile = 0;
    counts.assign(seconds.size(), 0);
    for (std::size_t worker = 0; worker < seconds.size(); ++worker) {
      for (double end = 0; tile < tile_bytes_.size() && (end += cost_of(tile, worker, seconds)) <= limit;
           ++tile)
        ++counts[worker];
    }
    return tile == tile_bytes_.size();
  };
  if (are_alike_) {
    const auto scheduler = ListScheduler::with_equal_tasks(seconds, std::ssize(tile_bytes_));
    for (const double load : scheduler.loads()) counts.push_back(static_cast<std::int64_t>(load));
    return counts;
  }
  const auto quickest = static_cast<std::size_t>(std::ranges::min_element(seconds) - seconds.begin());
  double alone = 0;
  for (std::size_t tile = 0; tile < tile_bytes_.size(); ++tile) alone += cost_of(tile, quickest, seconds);
  fits(least_makespan(2 * alone, fits));
  return counts;
}

void AffinityPlan::replan() {
  goes_by_tile_ = knows_each_tile();
  const auto end_of = [&](std::span<const std::int64_t> counts, std::span<const double> seconds) {
    double last = 0;
    for (std::size_t worker = 0, tile = 0; worker < counts.size(); ++worker) {
      double end = 0;
      for (std::int64_t own = 0; own < counts[worker]; ++own) end += cost_of(tile++, worker, seconds);
      last = std::max(last, end);
    }
    return last;
  };
  double best = counts_.empty() ? infinity : end_of(counts_, seconds_in_subset(seconds_, workers_, subset_));
  for (const auto& subset : device_subsets) {
    const std::vector<double> seconds = seconds_in_subset(seconds_, workers_, subset);
    if (std::ranges::min(seconds) == infinity) continue;
    const std::vector<std::int64_t> counts = split_tiles(seconds);
    if (const double end = end_of(counts, seconds); end * least_gain < best)
      std::tie(best, counts_, subset_) = std::tuple(end, counts, subset);
  }
  fits_ = true;
  auto next = tile_bytes_.begin();
  for (std::size_t worker = 0; worker < counts_.size(); next += counts_[worker++]) {
    const double room = usable_share * static_cast<double>(workers_[worker].statistics.memory_budget);
    fits_ &= is_core(workers_[worker]) || std::reduce(next, next + counts_[worker]) <= room;
    seconds_[worker] /= 2;
  }
  // A slab that is taken from a device is never timed there again, so its first slow rounds must not decide.
  tasks_until_replan_ = (are_alike_ ? 1 : 2) * tasks_per_tile_between_plans * std::ssize(tile_bytes_);
}

}  // namespace triga::detail
