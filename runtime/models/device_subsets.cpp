#include "runtime/models/device_subsets.hpp"

#include <algorithm>
#include "runtime/support/numbers.hpp"

namespace triga::detail {

double time_penalty(const Worker& worker, std::span<const Worker> workers) {
  return is_core(worker) && std::ranges::any_of(workers, &Worker::is_gpu) ? 1.5 : 1;
}

std::vector<double> seconds_per_byte(ModelRegistry& models, const Codelet& codelet, double items_per_byte) {
  const Work work = work_of(codelet, items_per_byte * usual_tile_bytes, usual_tile_bytes);
  std::vector<double> seconds;
  for (const PerformanceModel* model : models.models_of(codelet))
    seconds.push_back(model != nullptr ? model->predict(work) / usual_tile_bytes : infinity);
  return seconds;
}

std::vector<double> seconds_in_subset(std::vector<double> seconds, std::span<const Worker> workers,
                                      DeviceSubset subset) {
  for (std::size_t worker = 0; worker < seconds.size(); ++worker) {
    if (!(is_core(workers[worker]) ? subset.has_cores : subset.has_accelerators)) seconds[worker] = infinity;
    if (subset.has_cores && subset.has_accelerators)
      seconds[worker] *= time_penalty(workers[worker], workers);
  }
  return seconds;
}

}  // namespace triga::detail
