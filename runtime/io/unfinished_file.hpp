#pragma once

#include <filesystem>

namespace triga {

/// A file or folder that must not outlast the run. It is removed with this object, or by
/// `remove_unfinished_files` if the process has to end without unwinding.
class UnfinishedFile {
 public:
  explicit UnfinishedFile(std::filesystem::path path);
  ~UnfinishedFile();
  UnfinishedFile(const UnfinishedFile&) = delete;
  UnfinishedFile& operator=(const UnfinishedFile&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Nothing will be removed after all.
  void keep();

 private:
  std::filesystem::path path_;
};

/// Any thread may call this, but no signal handler.
void remove_unfinished_files();

}  // namespace triga
