#pragma once

#include <filesystem>
#include <memory>

namespace triga {

/// As `UnfinishedFile`, but what is at the path also goes after `kill -9`. That costs a small process, and
/// happens a moment later, so the name must be one that no later run will use.
class TemporaryPath {
 public:
  explicit TemporaryPath(const std::filesystem::path& path);
  ~TemporaryPath();
  TemporaryPath(const TemporaryPath&) = delete;
  TemporaryPath& operator=(const TemporaryPath&) = delete;

 private:
  struct Removers;
  std::unique_ptr<Removers> removers_;
};

}  // namespace triga
