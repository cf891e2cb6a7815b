#include "runtime/support/partition.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace triga {
namespace {

/// Moves the `ends` just so far that each share has one of `count` things, while they last.
std::vector<std::int64_t> with_none_empty(std::vector<std::int64_t> ends, std::int64_t count) {
  std::int64_t begin = 0;
  std::int64_t later_shares = std::ssize(ends);
  for (std::int64_t& end : ends) {
    end = std::min(std::max(std::min(end, count - --later_shares), begin + 1), count);
    begin = end;
  }
  ends.back() = count;
  return ends;
}

}  // namespace

std::vector<double> exact_share_ends(double amount, std::span<const double> weights) {
  std::vector<double> ends(weights.size());
  std::partial_sum(weights.begin(), weights.end(), ends.begin());
  const double total = ends.back();
  for (double& end : ends) end = end / total * amount;
  return ends;
}

std::vector<std::int64_t> share_ends(std::int64_t count, std::span<const double> weights) {
  const bool is_even = std::ranges::min(weights) == std::ranges::max(weights);
  std::vector<std::int64_t> ends;
  for (const double end : exact_share_ends(static_cast<double>(count), weights))
    ends.push_back(is_even ? even_part({0, count}, std::ssize(ends), std::ssize(weights)).end
                           : std::llround(end));
  return with_none_empty(std::move(ends), count);
}

std::vector<std::int64_t> share_ends_by_cost(std::span<const double> costs, std::span<const double> weights) {
  std::vector<std::int64_t> ends;
  std::int64_t next = 0;
  double before = 0;
  for (const double end : exact_share_ends(std::accumulate(costs.begin(), costs.end(), 0.0), weights)) {
    while (next < std::ssize(costs) && before + costs[next] / 2 < end) before += costs[next++];
    ends.push_back(next);
  }
  return with_none_empty(std::move(ends), std::ssize(costs));
}

std::vector<IndexRange> split_by_weight(IndexRange whole, std::span<const double> weights) {
  std::vector<IndexRange> ranges;
  for (const std::int64_t end : share_ends(whole.size(), weights))
    ranges.push_back({ranges.empty() ? whole.begin : ranges.back().end, whole.begin + end});
  return ranges;
}

ListScheduler::ListScheduler(std::vector<double> speeds)
    : speeds_(std::move(speeds)), loads_(speeds_.size()) {}

ListScheduler ListScheduler::with_equal_tasks(std::span<const double> seconds, std::int64_t tasks) {
  std::vector<double> speeds(seconds.size());
  std::ranges::transform(seconds, speeds.begin(), [](double each) { return 1 / each; });
  ListScheduler scheduler(speeds);
  // Searches call this often. The tasks that end before so early a time need no comparing.
  const double early =
      static_cast<double>(tasks - std::ssize(speeds)) / std::accumulate(speeds.begin(), speeds.end(), 0.0);
  for (std::size_t worker = 0; early > 0 && std::isfinite(early) && worker < speeds.size(); ++worker) {
    scheduler.loads_[worker] = std::floor(early * speeds[worker]);
    tasks -= static_cast<std::int64_t>(scheduler.loads_[worker]);
  }
  for (; tasks > 0; --tasks) scheduler.assign(1);
  return scheduler;
}

int ListScheduler::assign(double cost) {
  const auto finish = [&](int worker) { return (loads_[worker] + cost) / speeds_[worker]; };
  int best = 0;
  for (int worker = 1; worker < std::ssize(loads_); ++worker) {
    if (finish(worker) < finish(best)) best = worker;
  }
  loads_[best] += cost;
  return best;
}

double ListScheduler::makespan() const {
  double last = 0;
  for (std::size_t worker = 0; worker < loads_.size(); ++worker) {
    if (loads_[worker] > 0) last = std::max(last, loads_[worker] / speeds_[worker]);
  }
  return last;
}

}  // namespace triga
