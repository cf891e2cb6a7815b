#include "perfmodels/model_library.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>

#include "runtime/error.hpp"
#include "runtime/io/cache_directory.hpp"
#include "runtime/io/files.hpp"
#include "runtime/io/json_text.hpp"
#include "runtime/io/run_files.hpp"
#include "runtime/models/model_file.hpp"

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

/// Of any version, and also with timings that are damaged.
bool is_export(const fs::path& path) {
  const io::Inspection inspection;
  try {
    const nlohmann::json stored = detail::read_json(path);
    const auto has_timings = [](const nlohmann::json& device) { return device.contains("codelets"); };
    return stored.size() == 2 && stored.contains("format") && stored.contains("devices") &&
           stored["devices"].is_array() && std::ranges::all_of(stored["devices"], has_timings);
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

ModelLibrary list_models() {
  const detail::CacheDirectory cache;
  ModelLibrary library{cache.folder("models")};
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
  const detail::CacheDirectory cache;
  std::vector<fs::path> damaged;
  nlohmann::json stored{{"format", export_format}, {"devices", nlohmann::json::array()}};
  for (const auto& models : load_all(cache.folder("models"), damaged))
    stored["devices"].push_back(detail::encode(models));
  return stored.dump() + "\n";
}

void require_export_or_nothing(const fs::path& path) {
  if (std::error_code absent; fs::file_size(path, absent) == 0 || absent || is_export(path)) return;
  throw InputError(
      path.string() +
      ": is not an export of Triga's models, and would be lost; results need a file of their own");
}

void require_writable_store() {
  if (detail::cache_path().empty()) throw Error("there is no folder to keep the models in; set TRIGA_HOME");
  const fs::path folder = detail::cache_path() / "models";
  if (!detail::takes_data(folder))
    throw Error(folder.string() + ": the models cannot be written there; set TRIGA_HOME");
}

std::int64_t import_models(const fs::path& path) {
  const nlohmann::json stored = detail::read_json(path);
  std::vector<detail::DeviceModels> all;
  try {
    all = decode_export(stored);
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
  require_writable_store();
  const detail::CacheDirectory cache;
  std::int64_t count = 0;
  for (const auto& models : all) {
    if (!detail::merge_models(cache.folder("models"), models)) {
      throw Error(cache.folder("models").string() +
                  ": the models cannot be written there, or another process holds their lock");
    }
    count += std::ssize(models.codelets);
  }
  return count;
}

}  // namespace triga::perfmodels
