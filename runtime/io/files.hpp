#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace triga::detail {

/// The whole file, or nothing if it cannot be read.
std::optional<std::string> read_file(const std::filesystem::path& path);

/// Replaces the file in one step, so that other jobs never see half of it. Returns whether that worked.
bool replace_file(const std::filesystem::path& path, std::string_view content);

/// Makes the folder if need be. False if it may not be written, or its disk or quota is full.
bool takes_data(const std::filesystem::path& folder);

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

}  // namespace triga::detail
