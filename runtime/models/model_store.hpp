#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "runtime/models/model_file.hpp"

namespace triga::detail {

/// The performance models of one type of device, kept in one JSON file that like nodes share.
class ModelStore {
 public:
  /// A file that is damaged or of an unknown format counts as empty.
  ModelStore(const std::filesystem::path& folder, std::string device, NominalRates rates);

  /// The model of a codelet. Timings of another `version` of its code are dropped.
  PerformanceModel& model(const std::string& codelet, const std::string& version);

  /// Merges what was learned into the file, keeping what other jobs have saved meanwhile.
  void save() const;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  NominalRates rates_;
  DeviceModels stored_;
  /// By codelet and version.
  std::map<std::pair<std::string, std::string>, PerformanceModel> models_;
};

}  // namespace triga::detail
