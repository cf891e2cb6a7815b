#include "runtime/engine/starpu/spill.hpp"

#include <fmt/core.h>
#include <starpu.h>

#include <algorithm>

#include "runtime/engine/memory_limit.hpp"
#include "runtime/error.hpp"
#include "runtime/options.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/log.hpp"

namespace triga::detail {

std::filesystem::path scratch_parent(const RuntimeOptions& options) {
  return options.scratch.value_or(variable("TMPDIR").value_or("/var/tmp"));
}

Spill::Spill(std::int64_t budget, std::filesystem::path parent, Ranks& ranks, TileAllocator* allocator)
    : budget_(budget), parent_(std::move(parent)), ranks_(ranks), allocator_(allocator) {}

double Spill::disk_room() const {
  if (folder_) return room_at_start_;
  std::error_code failure;
  const auto space = std::filesystem::space(parent_, failure);
  if (failure)
    throw InputError(
        fmt::format("{}: cannot be the scratch folder: {}", parent_.string(), failure.message()));
  return static_cast<double>(space.available);
}

void Spill::require_room(double bytes) const {
  // A tile keeps its place on disk while it is in memory, so the disk must hold them all.
  const double wanted = static_cast<double>(held_) + bytes;
  if (fits(bytes) || wanted + STARPU_DISK_SIZE_MIN <= disk_room()) return;
  throw Error(fmt::format(
      "the problem needs {} on this rank, which has {} of memory and {} free in {}; use more "
      "ranks or a larger scratch folder",
      format_amount(wanted), format_bytes(budget_), format_amount(disk_room()), parent_.string()));
}

void Spill::add(std::int64_t bytes) {
  require_room(static_cast<double>(bytes));
  if (would_open_disk(bytes)) {
    // For StarPU's benchmark of the disk.
    if (allocator_ != nullptr) allocator_->expect(STARPU_DISK_SIZE_MIN);
    room_at_start_ = disk_room();
    const std::string name = random_folder_name();
    cleanup_.emplace(parent_ / name);
    const std::string path = folder_.emplace(parent_, name).path();
    log::info("the data exceeds {} of memory, and streams through {}", format_bytes(budget_), path);
    disk_.emplace(path, parent_, ranks_).attach();
  }
  held_ += bytes;
}

}  // namespace triga::detail
