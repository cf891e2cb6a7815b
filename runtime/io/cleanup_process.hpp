#pragma once

#include <sys/types.h>
#include <filesystem>

namespace triga::detail {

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

}  // namespace triga::detail
