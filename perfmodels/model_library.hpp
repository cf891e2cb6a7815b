#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace triga::perfmodels {

/// What is stored of one codelet on one type of device.
struct ModelCurve {
  struct Point {
    /// Bytes plus half the flops, at the middle of a class of tasks.
    double effort = 0;
    /// The median.
    double seconds = 0;
    std::int64_t samples = 0;
  };

  std::string device;
  std::string codelet;
  std::string version;
  /// By effort.
  std::vector<Point> points;
};

struct ModelLibrary {
  std::filesystem::path folder;
  /// By device, and then by codelet.
  std::vector<ModelCurve> curves;
  /// These are ignored, and replaced when their device next runs.
  std::vector<std::filesystem::path> damaged_files;
};

ModelLibrary list_models();

/// Every stored model, as one JSON text.
std::string export_models();

/// Throws `InputError` if `path` is there, and is neither empty nor such an export.
void require_export_or_nothing(const std::filesystem::path& path);

/// Throws `Error` if models would not be kept. A solver goes on all the same; a calibration would be in vain.
void require_writable_store();

/// Adds the models of an exported file, or of one file of a store, and returns how many there were. A file
/// with any fault adds nothing, and throws `InputError`.
std::int64_t import_models(const std::filesystem::path& path);

}  // namespace triga::perfmodels
