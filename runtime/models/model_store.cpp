#include "runtime/models/model_store.hpp"

#include "runtime/interruption.hpp"
#include "runtime/support/log.hpp"

namespace triga::detail {

ModelStore::ModelStore(const std::filesystem::path& folder, std::string device, NominalRates rates)
    : path_(model_file_of(folder, device)),
      rates_(rates),
      stored_(load_models(path_).value_or(DeviceModels{})) {
  stored_.device = std::move(device);
}

PerformanceModel& ModelStore::model(const std::string& codelet, const std::string& version) {
  const auto found = stored_.codelets.find(codelet);
  const bool current = found != stored_.codelets.end() && found->second.version == version;
  return models_
      .try_emplace({codelet, version}, rates_, current ? found->second.samples : PerformanceModel::Samples{})
      .first->second;
}

void ModelStore::save() const {
  DeviceModels news{stored_.device};
  for (const auto& [key, model] : models_) {
    if (auto samples = model.learned(); !samples.empty())
      news.codelets[key.first] = {key.second, std::move(samples)};
  }
  if (!news.codelets.empty() && !merge_models(path_.parent_path(), news) && !is_stop_requested())
    log::warning(
        "{}: the performance models could not be saved: it cannot be written, or another process holds its "
        "lock",
        path_.string());
}

}  // namespace triga::detail
