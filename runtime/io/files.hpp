#pragma once

#include <sys/types.h>

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace triga::detail {

/// The whole file, or nothing if it cannot be read.
std::optional<std::string> read_file(const std::filesystem::path& path);

/// Replaces the file in one step, so that other jobs never see half of it. Returns whether that worked.
bool replace_file(const std::filesystem::path& path, std::string_view content);

/// Sixteen hexadecimal digits that name `content`, the same in every build.
std::string fingerprint(std::string_view content);

/// One that no other folder has.
std::string random_folder_name();

/// A new private folder inside `parent`, removed with its content. Throws `InputError` if it cannot be made.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent,
                           const std::string& name = random_folder_name());
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Removes a folder once this process has ended, even if it was killed: a small process of its own waits for
/// that. Make this before the folder, or a kill between the two leaves it.
class CleanupProcess {
 public:
  explicit CleanupProcess(const std::filesystem::path& folder);
  ~CleanupProcess();
  CleanupProcess(const CleanupProcess&) = delete;
  CleanupProcess& operator=(const CleanupProcess&) = delete;

 private:
  int lifeline_ = -1;
  pid_t process_ = -1;
};

/// Where performance models and compiled kernels are kept: `TRIGA_HOME`, or else the user's cache.
/// If that cannot be written, a temporary folder stands in.
class CacheDirectory {
 public:
  CacheDirectory();

  /// The named folder inside, made if need be. Any thread may ask.
  [[nodiscard]] std::filesystem::path folder(const std::filesystem::path& name) const;

 private:
  std::filesystem::path path_;
  mutable std::once_flag stand_in_made_;
  mutable std::optional<TemporaryFolder> stand_in_;
};

}  // namespace triga::detail
