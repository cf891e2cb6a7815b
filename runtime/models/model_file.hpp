#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "runtime/models/performance_model.hpp"

namespace triga::detail {

/// The timings of one type of device, as they are stored.
struct DeviceModels {
  struct Timings {
    /// Of the codelet's code.
    std::string version;
    PerformanceModel::Samples samples;
  };

  std::string device;
  std::map<std::string, Timings> codelets;
};

nlohmann::json encode(const DeviceModels& models);
/// Throws `InputError` with the cause.
DeviceModels decode_models(const nlohmann::json& stored);

std::filesystem::path model_file_of(const std::filesystem::path& folder, const std::string& device);
/// Nothing if the file is absent or damaged.
std::optional<DeviceModels> load_models(const std::filesystem::path& path);
/// Adds to the device's file in `folder`, keeping what other jobs have saved meanwhile. Timings of another
/// version of a codelet are dropped. Returns whether the file could be written.
bool merge_models(const std::filesystem::path& folder, const DeviceModels& news);

}  // namespace triga::detail
