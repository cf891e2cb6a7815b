#include "runtime/detail/home_plan.hpp"

#include <algorithm>
#include <limits>
#include <queue>
#include <tuple>

#include "runtime/detail/model_book.hpp"

namespace triga::detail {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();
/// What one more kind of device must gain, since the models do not see the halos and vectors that pass
/// between them; and what moving tiles must gain.
constexpr double least_gain = 1.05;
constexpr std::int64_t tasks_per_tile_between_deals = 8;
/// The rest is for what passes through.
constexpr double usable_share = 0.8;

bool is_core(const Worker& worker) {
  return worker.statistics.kind == DeviceKind::cpu;
}

}  // namespace

double handicap_of(const Worker& worker, std::span<const Worker> workers) {
  return is_core(worker) && std::ranges::any_of(workers, &Worker::is_gpu) ? 1.5 : 1;
}

double deal_tasks(std::span<const double> seconds, std::int64_t tasks, std::vector<std::int64_t>& counts) {
  using Offer = std::pair<double, std::size_t>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  for (std::size_t worker = 0; worker < seconds.size(); ++worker) offers.emplace(seconds[worker], worker);
  counts.assign(seconds.size(), 0);
  double last_end = 0;
  for (; tasks > 0; --tasks) {
    const auto [end, worker] = offers.top();
    offers.pop();
    offers.emplace(end + seconds[worker], worker);
    ++counts[worker];
    last_end = end;
  }
  return last_end;
}

std::optional<int> HomePlan::home_for(std::int64_t tile, std::span<PerformanceModel* const> models,
                                      const Work& work) {
  std::vector<double> seconds(workers_.size());
  for (std::size_t worker = 0; worker < seconds.size(); ++worker) {
    const bool is_like_last = worker > 0 && models[worker] == models[worker - 1];
    seconds[worker] = is_like_last ? seconds[worker - 1]
                                   : ModelBook::overhead_seconds(workers_[worker].statistics.kind) +
                                         models[worker]->predict(work);
  }
  const std::scoped_lock lock(mutex_);
  // The tasks that set tiles up say little about the real work, when that begins.
  const bool is_new_work = std::ranges::min(seconds) > 2 * heaviest_seconds_;
  if (is_new_work) heaviest_seconds_ = std::ranges::min(seconds);
  for (std::size_t worker = 0; worker < seconds.size(); ++worker)
    seconds_[worker] = seconds[worker] + (is_new_work ? 0 : seconds_[worker]);
  if (is_new_work || --tasks_until_deal_ <= 0) deal();
  if (!fits_) return std::nullopt;

  std::size_t worker = 0;
  while (tile >= counts_[worker]) tile -= counts_[worker++];
  return is_core(workers_[worker]) ? cores : static_cast<int>(worker);
}

void HomePlan::deal() {
  double best = counts_.empty() ? never : 0;
  for (std::size_t worker = 0; worker < counts_.size(); ++worker)
    best = std::max(best, static_cast<double>(counts_[worker]) * seconds_[worker] *
                              (is_mixed_ ? handicap_of(workers_[worker], workers_) : 1));
  for (const auto& [with_cores, with_accelerators] :
       {std::pair{true, false}, std::pair{false, true}, std::pair{true, true}}) {
    std::vector<double> seconds = seconds_;
    for (std::size_t worker = 0; worker < seconds.size(); ++worker) {
      if (!(is_core(workers_[worker]) ? with_cores : with_accelerators)) seconds[worker] = never;
      if (with_cores && with_accelerators) seconds[worker] *= handicap_of(workers_[worker], workers_);
    }
    std::vector<std::int64_t> counts;
    if (const double end = deal_tasks(seconds, tiles_, counts); end * least_gain < best)
      std::tie(best, counts_, is_mixed_) = std::tuple(end, counts, with_cores && with_accelerators);
  }
  fits_ = true;
  for (std::size_t worker = 0; worker < counts_.size(); ++worker) {
    const double room = usable_share * static_cast<double>(workers_[worker].statistics.memory_budget);
    fits_ &= is_core(workers_[worker]) || static_cast<double>(counts_[worker]) * tile_bytes_ <= room;
    seconds_[worker] /= 2;
  }
  tasks_until_deal_ = tasks_per_tile_between_deals * tiles_;
}

}  // namespace triga::detail
