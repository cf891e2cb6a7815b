#pragma once

#include <filesystem>
#include <optional>

#include "runtime/ranks.hpp"

namespace triga {

/// Keeps other runs out of a folder of checkpoints for as long as it lasts.
class CheckpointClaim {
 public:
  /// Collective. Makes the folder if need be. Throws `InputError` unless every rank sees it and may write to
  /// it, or if another run has it.
  CheckpointClaim(const std::filesystem::path& folder, Ranks& ranks);

 private:
  class Lock {
   public:
    explicit Lock(const std::filesystem::path& path);
    ~Lock();
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

   private:
    std::filesystem::path path_;
    int descriptor_ = -1;
  };

  std::optional<Lock> lock_;
};

}  // namespace triga
