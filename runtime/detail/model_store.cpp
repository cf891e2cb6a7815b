#include "runtime/detail/model_store.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "runtime/detail/files.hpp"
#include "runtime/log.hpp"

namespace triga::detail {
namespace {

constexpr int format_version = 1;

}  // namespace

ModelStore::ModelStore(const std::filesystem::path& folder, std::string device, NominalRates rates)
    : device_(std::move(device)),
      path_(folder / (fingerprint(device_) + ".json")),
      rates_(rates),
      stored_(load()) {}

std::map<std::string, ModelStore::Stored> ModelStore::load() const {
  std::map<std::string, Stored> stored;
  const auto text = read_file(path_);
  if (!text) return stored;
  try {
    const auto file = nlohmann::json::parse(*text);
    if (file.at("format") != format_version) return stored;
    for (const auto& [codelet, entry] : file.at("codelets").items()) {
      stored[codelet] = {entry.at("version"), entry.at("seconds_per_byte")};
    }
  } catch (const nlohmann::json::exception& error) {
    log::info("{}: damaged, so its models will be measured again: {}", path_.string(), error.what());
    stored.clear();
  }
  return stored;
}

PerformanceModel& ModelStore::model(const std::string& codelet, const std::string& version) {
  const auto found = stored_.find(codelet);
  const bool current = found != stored_.end() && found->second.version == version;
  return models_
      .try_emplace({codelet, version}, rates_, current ? found->second.samples : PerformanceModel::Samples{})
      .first->second;
}

void ModelStore::save() const {
  if (std::ranges::none_of(models_, [](const auto& entry) { return entry.second.has_learned(); })) return;
  const FileLock lock(path_.string() + ".lock");
  auto merged = load();
  for (const auto& [key, model] : models_) {
    if (!model.has_learned()) continue;
    Stored& stored = merged[key.first];
    if (stored.version != key.second) stored = {key.second, {}};
    for (const auto& [size, samples] : model.samples()) stored.samples[size] = samples;
  }

  nlohmann::json file{{"format", format_version}, {"device", device_}};
  for (const auto& [codelet, stored] : merged) {
    file["codelets"][codelet] = {{"version", stored.version}, {"seconds_per_byte", stored.samples}};
  }
  if (!replace_file(path_, file.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n")) {
    log::warning("{}: the performance models could not be saved", path_.string());
  }
}

}  // namespace triga::detail
