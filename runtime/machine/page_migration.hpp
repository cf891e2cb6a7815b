#pragma once

// Linux puts a page on the NUMA node of the thread that first touches it. For a buffer that was filled from a
// file, or whose memory was another's before, that need not be where its tasks run.

#include <cstddef>
#include <cstdint>

namespace triga::detail {

/// Decides when the pages of one buffer should move. Any address may name a NUMA domain.
class PageMigration {
 public:
  /// Notes a use by a task that stays in `domain`, and returns whether that task should fetch the pages.
  /// `home` is the buffer's own domain, or null. One without a home moves at most once, since several domains
  /// may read it in turn.
  bool is_due(const void* domain, const void* home);

 private:
  const void* moved_to_ = nullptr;
  const void* last_user_ = nullptr;
  int uses_in_a_row_ = 0;
};

struct PageCounts {
  /// Whether they were there already or have moved.
  std::int64_t local = 0;
  std::int64_t remote = 0;
};

/// Moves the whole pages of a range to the calling thread's NUMA node, as far as the system allows. Those
/// that were never touched stay so, and are not counted.
PageCounts fetch_pages(void* address, std::size_t bytes);

}  // namespace triga::detail
