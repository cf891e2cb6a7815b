#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/ranks.hpp"

namespace triga {

/// A folder of checkpoints of any kind. It keeps other runs out for as long as it lasts.
class CheckpointDirectory {
 public:
  /// Collective. Makes the folder if need be. Throws `InputError` unless every rank sees it and may write to
  /// it, or if another run has it.
  CheckpointDirectory(std::filesystem::path path, Ranks& ranks);
  ~CheckpointDirectory();
  CheckpointDirectory(const CheckpointDirectory&) = delete;
  CheckpointDirectory& operator=(const CheckpointDirectory&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// For the names of files: the same on every rank, and unlike any other run's.
  [[nodiscard]] std::uint32_t token() const { return token_; }

  /// Of all its files, the user's too, in order.
  [[nodiscard]] std::vector<std::string> names() const;
  /// Collective. Runs `choose` on rank 0, and gives its names to all: another rank's listing may be stale.
  [[nodiscard]] std::vector<std::string> agree_on(
      const std::function<std::vector<std::string>()>& choose) const;
  /// A file that cannot be removed is left.
  void remove(const std::string& name) const;

 private:
  class Lock;

  std::filesystem::path path_;
  Ranks& ranks_;
  std::unique_ptr<Lock> lock_;
  std::uint32_t token_ = 0;
};

/// The name that a sealed file has once it is whole.
std::string_view finished_name(std::string_view name);

/// Throws `InputError`.
[[noreturn]] void refuse_other_problem(const std::filesystem::path& folder, std::string_view difference);

}  // namespace triga
