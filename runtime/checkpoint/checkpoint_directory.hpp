#pragma once

#include <filesystem>
#include <memory>

#include "runtime/ranks.hpp"

namespace triga {

/// Keeps other runs out of a folder of checkpoints for as long as it lasts.
class CheckpointClaim {
 public:
  /// Collective. Makes the folder if need be. Throws `InputError` unless every rank sees it and may write to
  /// it, or if another run has it.
  CheckpointClaim(const std::filesystem::path& folder, Ranks& ranks);
  ~CheckpointClaim();
  CheckpointClaim(const CheckpointClaim&) = delete;
  CheckpointClaim& operator=(const CheckpointClaim&) = delete;

 private:
  class Lock;

  std::unique_ptr<Lock> lock_;
};

}  // namespace triga
