#include "perfmodels/model_library.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "perfmodels/json_file.hpp"
#include "runtime/detail/model_file.hpp"
#include "runtime/io/home_path.hpp"

namespace triga::perfmodels {
namespace {

namespace fs = std::filesystem;

constexpr int export_format = 1;

std::vector<detail::DeviceModels> load_all(const fs::path& folder, std::vector<fs::path>& damaged) {
  std::vector<detail::DeviceModels> all;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() != ".json") continue;
    if (auto models = detail::load_models(entry.path())) {
      all.push_back(std::move(*models));
    } else {
      damaged.push_back(entry.path());
    }
  }
  std::ranges::sort(all, {}, &detail::DeviceModels::device);
  return all;
}

std::vector<detail::DeviceModels> decode_export(const nlohmann::json& stored) {
  if (!stored.is_object()) throw InputError("it holds no models");
  if (!stored.contains("devices")) return {detail::decode_models(stored)};
  if (stored.value("format", nlohmann::json()) != export_format || !stored["devices"].is_array())
    throw InputError("this version reads format 1, with a list of devices");
  std::vector<detail::DeviceModels> all;
  for (const auto& device : stored["devices"]) {
    try {
      all.push_back(detail::decode_models(device));
    } catch (const InputError& error) {
      throw InputError("device " + std::to_string(all.size() + 1) + ": " + error.what());
    }
  }
  return all;
}

}  // namespace

ModelLibrary list_models() {
  const detail::Home home;
  ModelLibrary library{home.folder("models")};
  for (const auto& [device, codelets] : load_all(library.folder, library.damaged_files)) {
    for (const auto& [codelet, timings] : codelets) {
      ModelCurve curve{device, codelet, timings.version};
      for (const auto& [task_class, kept] : timings.samples) {
        const double effort = std::ldexp(std::numbers::sqrt2, task_class.first);
        curve.points.push_back({effort, effort * detail::median_of(kept), std::ssize(kept)});
      }
      if (!curve.points.empty()) library.curves.push_back(std::move(curve));
    }
  }
  return library;
}

std::string export_models() {
  const detail::Home home;
  std::vector<fs::path> damaged;
  nlohmann::json stored{{"format", export_format}, {"devices", nlohmann::json::array()}};
  for (const auto& models : load_all(home.folder("models"), damaged))
    stored["devices"].push_back(detail::encode(models));
  return stored.dump() + "\n";
}

void require_writable_store() {
  if (detail::home_path().empty()) throw Error("there is no folder to keep the models in; set TRIGA_HOME");
  const fs::path folder = detail::home_path() / "models";
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure || access(folder.c_str(), W_OK | X_OK) != 0)
    throw Error(folder.string() + ": the models cannot be written there; set TRIGA_HOME");
}

std::int64_t import_models(const fs::path& path) {
  const nlohmann::json stored = read_json(path);
  std::vector<detail::DeviceModels> all;
  try {
    all = decode_export(stored);
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
  require_writable_store();
  const detail::Home home;
  std::int64_t count = 0;
  for (const auto& models : all) {
    if (!detail::merge_models(home.folder("models"), models))
      throw Error(home.folder("models").string() + ": the models cannot be written there");
    count += std::ssize(models.codelets);
  }
  return count;
}

}  // namespace triga::perfmodels
