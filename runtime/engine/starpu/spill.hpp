#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "runtime/engine/starpu/scratch_disk.hpp"
#include "runtime/engine/starpu/tile_allocator.hpp"
#include "runtime/io/cleanup_process.hpp"
#include "runtime/io/files.hpp"
#include "runtime/options.hpp"

namespace triga::detail {

/// Where the scratch folder goes: by default in `TMPDIR` or /var/tmp, since /tmp is often memory itself.
std::filesystem::path scratch_parent(const RuntimeOptions& options);

/// Gives StarPU a disk to evict tiles to, once they near the memory budget. The room is checked
/// beforehand, so that a run does not fail late.
class Spill {
 public:
  Spill(std::int64_t budget, std::filesystem::path parent, Ranks& ranks, TileAllocator* allocator);

  /// Throws `Error` if memory and disk cannot hold `bytes` more.
  void require_room(double bytes) const;
  [[nodiscard]] bool would_open_disk(std::int64_t bytes) const {
    return !folder_ && !fits(static_cast<double>(bytes));
  }
  void add(std::int64_t bytes);
  void remove(std::int64_t bytes) { held_ -= bytes; }

 private:
  [[nodiscard]] bool fits(double more) const {
    return static_cast<double>(held_) + more <= 0.9 * static_cast<double>(budget_);
  }
  [[nodiscard]] double disk_room() const;

  std::int64_t budget_;
  std::int64_t held_ = 0;
  std::filesystem::path parent_;
  Ranks& ranks_;
  TileAllocator* allocator_;
  std::optional<ScratchDisk> disk_;
  std::optional<TemporaryFolder> folder_;
  std::optional<CleanupProcess> cleanup_;
  double room_at_start_ = 0;
};

}  // namespace triga::detail
