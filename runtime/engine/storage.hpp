#pragma once

#include <starpu.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>

#include "runtime/buffer.hpp"

namespace triga::detail {

struct Engine;
class AffinityPlan;
struct Lineage;

/// Where the tasks on a buffer run; see `Homes`.
struct Affinity {
  std::shared_ptr<AffinityPlan> plan;
  std::int64_t tile = 0;
  /// Of the `NumaDomains`, where there is no plan.
  int domain = -1;
};

/// What a rehearsal has of a buffer, in place of a StarPU handle.
struct RecordedBuffer {
  /// In the graph.
  std::int32_t number = -1;
  std::shared_ptr<std::byte> memory;
  /// The ranks that hold a current copy of a shared buffer.
  std::set<int> copies;
};

starpu_data_access_mode starpu_mode(Access mode);

/// Zeroed main memory that is never evicted.
std::shared_ptr<std::byte> allocate_resident(std::int64_t bytes);

/// The StarPU handle behind a `Buffer`.
class Storage {
 public:
  /// Memory that StarPU allocates and may evict. A negative `owner` makes it private to this rank.
  Storage(std::shared_ptr<Engine> engine, std::int64_t bytes, int owner);
  /// A private buffer at a fixed place in resident memory.
  Storage(std::shared_ptr<Engine> engine, std::int64_t bytes, std::shared_ptr<std::byte> place);
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  /// Registers on first use, so that another rank's tiles cost nothing here.
  starpu_data_handle_t handle();
  /// Drops the copies that other ranks have been sent, which a write outdates.
  void forget_copies();
  /// On the owner. Returns whether `rank` has been noted since the last write.
  bool note_copy_at(int rank) { return !current_copies_.insert(rank).second; }
  /// Whether a task on another rank has ever read it.
  [[nodiscard]] bool was_copied() const { return was_copied_; }
  void mark_copied() { was_copied_ = true; }

  /// These two are made on first use.
  RecordedBuffer& stand_in();
  const std::shared_ptr<Lineage>& lineage();

  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }
  [[nodiscard]] int owner() const { return owner_; }
  [[nodiscard]] std::int64_t tag() const { return tag_; }
  [[nodiscard]] bool is_evictable() const { return !place_; }
  /// Only its owner knows whether a shared buffer has been written.
  [[nodiscard]] bool has_content() const;
  void mark_written() {
    written_ = true;
    reads_ = 0;
    current_copies_.clear();
  }
  void settle(Affinity affinity) { affinity_ = std::move(affinity); }
  [[nodiscard]] const Affinity& affinity() const { return affinity_; }
  /// Returns the number of reads since the last write.
  std::int64_t count_read() { return ++reads_; }

 private:
  [[nodiscard]] bool is_shared() const;

  std::shared_ptr<Engine> engine_;
  std::int64_t bytes_;
  int owner_ = -1;
  std::int64_t tag_ = -1;
  std::shared_ptr<std::byte> place_;
  starpu_data_handle_t handle_ = nullptr;
  std::unique_ptr<RecordedBuffer> stand_in_;
  std::shared_ptr<Lineage> lineage_;
  Affinity affinity_;
  std::set<int> current_copies_;
  bool was_copied_ = false;
  bool written_ = false;
  std::int64_t reads_ = 0;
};

/// Waits for the tasks on a buffer, and holds it in main memory until `starpu_data_release`.
/// Throws `Error` if a view would make that wait for ever.
void* acquire(Storage& storage, Access mode);

}  // namespace triga::detail
