#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include "runtime/io/files.hpp"

namespace triga::detail {

/// The folder that a `CacheDirectory` tries first. Empty if the environment names none.
std::filesystem::path cache_path();

/// Where performance models and compiled kernels are kept: `TRIGA_HOME`, or else the user's cache.
/// If that cannot be written, a temporary folder stands in.
class CacheDirectory {
 public:
  CacheDirectory();

  /// The named folder inside, made if need be. Any thread may ask.
  [[nodiscard]] std::filesystem::path folder(const std::filesystem::path& name) const;

 private:
  std::filesystem::path path_;
  mutable std::once_flag fallback_made_;
  mutable std::optional<TemporaryFolder> fallback_;
};

}  // namespace triga::detail
