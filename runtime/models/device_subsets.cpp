#include "runtime/models/device_subsets.hpp"

#include <algorithm>
#include <queue>

namespace triga::detail {

double time_penalty(const Worker& worker, std::span<const Worker> workers) {
  return is_core(worker) && std::ranges::any_of(workers, &Worker::is_gpu) ? 1.5 : 1;
}

std::vector<double> seconds_per_byte(ModelRegistry& models, const Codelet& codelet, double items_per_byte) {
  const Work work = work_of(codelet, items_per_byte * usual_tile_bytes, usual_tile_bytes);
  std::vector<double> seconds;
  for (const PerformanceModel* model : models.models_of(codelet))
    seconds.push_back(model != nullptr ? model->predict(work) / usual_tile_bytes : never);
  return seconds;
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

std::vector<double> lined_up(std::vector<double> seconds, std::span<const Worker> workers,
                             std::pair<bool, bool> line_up) {
  const auto [with_cores, with_accelerators] = line_up;
  for (std::size_t worker = 0; worker < seconds.size(); ++worker) {
    if (!(is_core(workers[worker]) ? with_cores : with_accelerators)) seconds[worker] = never;
    if (with_cores && with_accelerators) seconds[worker] *= time_penalty(workers[worker], workers);
  }
  return seconds;
}

}  // namespace triga::detail
