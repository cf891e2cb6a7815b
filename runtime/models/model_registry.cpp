#include "runtime/models/model_registry.hpp"

#include "runtime/kernel/library_need.hpp"

namespace triga::detail {
namespace {

constexpr NominalRates core_rates{.flops_per_second = 20e9, .bytes_per_second = 10e9};
constexpr NominalRates gpu_rates{.flops_per_second = 2e12, .bytes_per_second = 500e9, .is_accelerator = true};
/// An OpenCL device that is a core runs kernels written for a GPU, at a small part of the core's speed.
constexpr NominalRates opencl_core_rates{
    .flops_per_second = 0.5e9, .bytes_per_second = 3e9, .is_accelerator = true};
/// Of a memory's peak bandwidth, as a streaming kernel gets it.
constexpr double streaming_share = 0.75;

NominalRates nominal_rates_of(const Worker& worker) {
  if (worker.is_gpu) return gpu_rates;
  return worker.statistics.kind == DeviceKind::cpu ? core_rates : opencl_core_rates;
}

}  // namespace

Work work_of(const Codelet& codelet, double items, double bytes) {
  return {.flops = codelet.cost.flops_per_item * items + codelet.cost.flops_per_byte * bytes,
          .bytes = bytes,
          .staged_bytes = codelet.cost.staged_bytes_per_item * items};
}

double ModelRegistry::overhead_seconds(DeviceKind kind) {
  return kind == DeviceKind::cpu ? 3e-6 : 15e-6;
}

const std::vector<PerformanceModel*>& ModelRegistry::models_of(const Codelet& codelet) {
  auto& models = by_codelet_[&codelet];
  while (models.size() < workers_.size()) {
    const DeviceKind kind = workers_[models.size()].statistics.kind;
    const bool can_run = codelet.runs_on(kind) && (simulated_node_ || !missing_library(codelet, kind));
    models.push_back(can_run ? &open(codelet, models.size()) : nullptr);
  }
  return models;
}

PerformanceModel& ModelRegistry::open(const Codelet& codelet, std::size_t worker) {
  const Worker& owner = workers_[worker];
  if (const auto& node = simulated_node_) {
    const SimulatedDevice& device = owner.is_gpu ? node->accelerator : node->cpu;
    const double sharers = owner.is_gpu ? 1 : node->cores;
    // Each core gets an equal part of the bandwidth, however few are at work.
    return simulated_.emplace_back(NominalRates{device.peak_flops / sharers * codelet.cost.share_of_peak,
                                                device.bandwidth / sharers * streaming_share, owner.is_gpu});
  }
  auto store = stores_.find(owner.device_type);
  if (store == stores_.end()) {
    store = stores_
                .try_emplace(owner.device_type, cache_.folder("models"), owner.device_type,
                             nominal_rates_of(owner))
                .first;
  }
  const Codelet& code = codelet.made_of != nullptr ? *codelet.made_of : codelet;
  return store->second.model(std::string(codelet.name), fingerprint(code.opencl_body.source));
}

void ModelRegistry::save() const {
  for (const auto& [device_type, store] : stores_) store.save();
}

}  // namespace triga::detail
