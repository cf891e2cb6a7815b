#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include "runtime/buffer.hpp"
#include "runtime/engine/resident_memory.hpp"
#include "runtime/models/affinity_plan.hpp"

namespace triga::detail {

class Engine;

/// Buffers are allocated in whole words of this many bytes.
inline constexpr std::int64_t buffer_word = 8;

inline constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

/// Huge pages fault in several times faster, and spare the TLB when a vector is read at random.
void prefer_huge_pages(void* address, std::size_t bytes);

/// What a back end keeps of a buffer.
struct BufferState {
  virtual ~BufferState() = default;
  virtual void note_write() {}
};

/// What is behind a `Buffer`.
class Storage {
 public:
  /// Memory that the back end allocates and may evict. A negative `owner` makes it private to this rank.
  Storage(std::shared_ptr<Engine> engine, std::int64_t bytes, int owner);
  /// A private buffer at a fixed place in resident memory.
  Storage(std::shared_ptr<Engine> engine, std::int64_t bytes, std::shared_ptr<std::byte> place);
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }
  [[nodiscard]] int owner() const { return owner_; }
  [[nodiscard]] std::int64_t tag() const { return tag_; }
  [[nodiscard]] const std::shared_ptr<std::byte>& place() const { return place_; }
  [[nodiscard]] bool is_evictable() const { return !place_; }
  [[nodiscard]] bool is_shared() const;

  /// Only its owner knows whether a shared buffer has been written.
  [[nodiscard]] bool has_content() const;
  void mark_written();
  /// Throws if the memory budget is too small to hold it for the submitting thread.
  void require_budget_for_view() const;

  void set_affinity(Affinity affinity) { affinity_ = std::move(affinity); }
  [[nodiscard]] const Affinity& affinity() const { return affinity_; }

  /// Made on first use, so that another rank's tiles cost next to nothing here. A back end has one `State`.
  template <class State>
  State& state() {
    if (!state_) state_ = std::make_unique<State>();
    return static_cast<State&>(*state_);
  }
  [[nodiscard]] bool has_state() const { return state_ != nullptr; }

 private:
  std::shared_ptr<Engine> engine_;
  std::int64_t bytes_;
  int owner_ = -1;
  std::int64_t tag_ = -1;
  std::shared_ptr<std::byte> place_;
  std::unique_ptr<BufferState> state_;
  Affinity affinity_;
  bool written_ = false;
};

}  // namespace triga::detail
