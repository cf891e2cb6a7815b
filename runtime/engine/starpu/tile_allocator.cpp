#include "runtime/engine/starpu/tile_allocator.hpp"

#include <fmt/core.h>
#include <starpu.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "runtime/engine/storage.hpp"
#include "runtime/error.hpp"
#include "runtime/machine/address_space.hpp"

namespace triga::detail {
namespace {

/// How long StarPU gets to make room. It must have stopped trying when `Buffers` gives it a disk.
constexpr double patience_seconds = 0.5;

/// StarPU aborts if one of its small allocations fails, so tiles and handles must leave this much.
bool has_margin() {
  constexpr std::size_t bytes = std::size_t{8} << 20;
  void* probe = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return probe != MAP_FAILED && munmap(probe, bytes) == 0;
}

/// StarPU's hooks take no argument.
TileAllocator*& current() {
  static TileAllocator* allocator = nullptr;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
  return allocator;
}

}  // namespace

TileAllocator::TileAllocator(Ranks& ranks, std::size_t alignment, const std::string& limit)
    : ranks_(ranks),
      alignment_(alignment),
      failure_(
          std::make_exception_ptr(Error(fmt::format("out of memory within `{}`; raise that limit", limit)))) {
  current() = this;
  starpu_malloc_set_hooks(
      [](unsigned /*node*/, void** address, std::size_t bytes, int flags) {
        *address = current()->allocate(bytes, (flags & STARPU_MALLOC_COUNT) != 0);
        return *address != nullptr ? 0 : -ENOMEM;
      },
      [](unsigned /*node*/, void* address, std::size_t /*bytes*/, int /*flags*/) {
        current()->release(address);
        return 0;
      });
}

TileAllocator::~TileAllocator() {
  starpu_malloc_set_hooks(nullptr, nullptr);
}

void TileAllocator::expect(std::int64_t bytes) {
  if (!has_margin()) std::rethrow_exception(failure_);
  const std::scoped_lock lock(mutex_);
  if (bytes <= reserve_bytes_) return;
  if (const auto space = AddressSpace::measure()) space->require(2 * bytes, "a buffer, with its reserve,");
  auto larger = allocate_resident(bytes);
  if (!has_failed_) reserves_.clear();
  reserves_.push_back(std::move(larger));
  reserve_bytes_ = bytes;
}

void* TileAllocator::allocate(std::size_t bytes, bool may_retry) {
  void* address = nullptr;
  const bool is_granted = posix_memalign(&address, alignment_, bytes) == 0 && has_margin();
  if (!is_granted) std::free(address);  // NOLINT(cppcoreguidelines-no-malloc)
  const std::scoped_lock lock(mutex_);
  if (is_granted) {
    since_refusal_.reset();
    return address;
  }
  // After a pause, StarPU has got by with what it evicted.
  if (std::exchange(since_last_refusal_, {}).seconds() > patience_seconds / 2 || !since_refusal_)
    since_refusal_.emplace();
  if (!has_failed_ && may_retry && since_refusal_->seconds() < patience_seconds) return nullptr;
  has_failed_ = true;
  ranks_.record_failure(failure_);
  // A buffer is a whole number of words, and `allocate_resident` adds one.
  const bool fits = !reserves_.empty() && static_cast<std::int64_t>(bytes) <= reserve_bytes_ + 8;
  return fits ? reserves_.back().get() : nullptr;
}

void TileAllocator::release(void* address) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::none_of(reserves_, [&](const auto& reserve) { return reserve.get() == address; }))
    std::free(address);  // NOLINT(cppcoreguidelines-no-malloc)
}

}  // namespace triga::detail
