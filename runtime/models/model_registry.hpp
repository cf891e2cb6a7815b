#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "runtime/codelet.hpp"
#include "runtime/machine/worker.hpp"
#include "runtime/models/model_store.hpp"

namespace triga::detail {

Work work_of(const Codelet& codelet, double items, double bytes);

/// The performance models of this rank's workers. Only the submitting thread uses it.
class ModelRegistry {
 public:
  /// All three must outlive this.
  ModelRegistry(std::span<const Worker> workers, const std::optional<SimulatedNode>& simulated_node,
                const CacheDirectory& cache)
      : workers_(workers), simulated_node_(simulated_node), cache_(cache) {}

  /// By worker; null for one that cannot run the codelet, or lacks a library that it needs.
  const std::vector<PerformanceModel*>& models_of(const Codelet& codelet);
  /// Taking a task and releasing its data, which kernel timings leave out.
  [[nodiscard]] static double overhead_seconds(DeviceKind kind);
  void save() const;

 private:
  PerformanceModel& open(const Codelet& codelet, std::size_t worker);

  std::span<const Worker> workers_;
  const std::optional<SimulatedNode>& simulated_node_;
  const CacheDirectory& cache_;
  std::map<std::string, ModelStore> stores_;
  /// Those of devices that exist only in a description.
  std::deque<PerformanceModel> simulated_;
  std::map<const Codelet*, std::vector<PerformanceModel*>> by_codelet_;
};

}  // namespace triga::detail
