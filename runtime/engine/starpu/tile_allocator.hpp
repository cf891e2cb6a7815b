#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "runtime/ranks.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::detail {

/// Allocates StarPU's main memory where `ulimit` can make that fail, which StarPU would retry for ever. If
/// evicting does not help, the run fails. Its tasks then do nothing, so all the buffers that they still ask
/// for share one reserve, and the graph drains.
class TileAllocator {
 public:
  /// Must outlive StarPU. A process has one at a time.
  TileAllocator(Ranks& ranks, std::size_t alignment, const std::string& limit);
  ~TileAllocator();
  TileAllocator(const TileAllocator&) = delete;
  TileAllocator& operator=(const TileAllocator&) = delete;

  /// Call it before registering a buffer. Throws `Error` if there is no room for its handle or the reserve.
  void expect(std::int64_t bytes);

 private:
  /// Null asks StarPU to evict and try again.
  void* allocate(std::size_t bytes, bool may_retry);
  void release(void* address);

  Ranks& ranks_;
  std::size_t alignment_;
  /// Made beforehand, since there may be no memory for it later.
  std::exception_ptr failure_;
  std::mutex mutex_;
  /// The largest is last. The others are kept only if they may be in use.
  std::vector<std::shared_ptr<std::byte>> reserves_;
  std::int64_t reserve_bytes_ = 0;
  std::optional<Stopwatch> since_refusal_;
  Stopwatch since_last_refusal_;
  bool has_failed_ = false;
};

}  // namespace triga::detail
