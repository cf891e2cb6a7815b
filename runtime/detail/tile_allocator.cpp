#include "runtime/detail/tile_allocator.hpp"

#include <fmt/core.h>
#include <starpu.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "runtime/address_space.hpp"
#include "runtime/detail/storage.hpp"
#include "runtime/error.hpp"
#include "runtime/options.hpp"

namespace triga::detail {
namespace {

/// How long StarPU gets to make room.
constexpr double patience_seconds = 2;

/// StarPU's hooks take no argument.
TileAllocator*& current() {
  static TileAllocator* allocator = nullptr;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
  return allocator;
}

}  // namespace

TileAllocator::TileAllocator(Ranks& ranks, std::size_t alignment) : ranks_(ranks), alignment_(alignment) {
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
  const bool is_granted = posix_memalign(&address, alignment_, bytes) == 0;
  const std::scoped_lock lock(mutex_);
  if (is_granted) {
    since_refusal_.reset();
    return address;
  }
  if (!since_refusal_) since_refusal_.emplace();
  if (!has_failed_ && may_retry && since_refusal_->seconds() < patience_seconds) return nullptr;
  if (!std::exchange(has_failed_, true)) {
    ranks_.record_failure(std::make_exception_ptr(
        Error(fmt::format("out of memory: `{}` leaves no room for a buffer of {}; raise that limit",
                          AddressSpace::measure().value_or(AddressSpace{.limit = "ulimit"}).limit,
                          format_bytes(static_cast<std::int64_t>(bytes))))));
  }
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
