#pragma once

#include <starpu.h>
#include <memory>
#include <set>
#include <span>
#include <utility>
#include <vector>
#include "runtime/engine/starpu/live_views.hpp"
#include "runtime/engine/starpu/spill.hpp"
#include "runtime/engine/starpu/throttle.hpp"
#include "runtime/engine/starpu/tile_allocator.hpp"
#include "runtime/engine/storage.hpp"
#include "runtime/machine/page_migration.hpp"
#include "runtime/machine/placement.hpp"
#include "runtime/trace/recorder.hpp"

namespace triga::detail {

struct StarpuBuffer final : BufferState {
  static StarpuBuffer& of(Storage& storage) { return storage.state<StarpuBuffer>(); }

  void note_write() override {
    reads = 0;
    current_copies.clear();
  }
  /// Made on first use.
  const std::shared_ptr<Lineage>& traced();

  /// Null until it is registered.
  starpu_data_handle_t handle = nullptr;
  std::shared_ptr<Lineage> lineage;
  /// Since the last write.
  std::int64_t reads = 0;
  /// On the owner: the ranks that have been sent it since the last write.
  std::set<int> current_copies;
  /// Whether a task on another rank has ever read it.
  bool was_copied = false;
  PageMigration migration;
};

starpu_data_access_mode starpu_mode(Access mode);

/// Registers buffers with StarPU, finds room for them, and holds them in main memory for views. Make it
/// before StarPU starts.
class Buffers {
 public:
  Buffers(const RuntimeOptions& options, const Placement& placement, Ranks& ranks, LiveViews& views,
          Throttle& throttle);

  /// Registers on first use.
  starpu_data_handle_t handle_of(Storage& storage);
  /// Call it before submitting a task or a message. Throws `Error` if only the end of a view could make room.
  void admit(std::span<const LiveViews::Use> uses);
  /// Throws `Error` for a call that would wait for ever, and sees to it that the other ranks learn of it.
  [[noreturn]] void refuse(const std::string& message);
  [[nodiscard]] bool has_refused() const { return has_refused_; }
  [[nodiscard]] LiveViews& views() const { return views_; }

  /// As in `Backend`.
  void* open_view(Storage& storage, Access mode, const void* view);
  void close_view(Storage& storage, const void* view);
  void fetch(Storage& storage);
  void forget_copies(Storage& storage);
  void release(Storage& storage);
  void require_room(double bytes) const { spill_.require_room(bytes); }
  void make_room(std::int64_t bytes);

  /// Once no task is left.
  void release_abandoned();

 private:
  Ranks& ranks_;
  LiveViews& views_;
  Throttle& throttle_;
  /// Null unless `ulimit` restricts the memory.
  const std::unique_ptr<TileAllocator> allocator_;
  Spill spill_;
  bool has_refused_ = false;
  /// Handles whose tasks could not be waited for, with their memory.
  std::vector<std::pair<starpu_data_handle_t, std::shared_ptr<std::byte>>> abandoned_;
};

}  // namespace triga::detail
