#include "tools/emulator/device/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

namespace triga::emulator {
namespace {

void* reserve(std::uint64_t bytes, int protection) {
  void* start = mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "emulator: no addresses for device memory");
  return start;
}

}  // namespace

void Allocations::add(const Allocation& allocation) {
  by_start_[allocation.start] = allocation;
  most_bytes_ = std::max(most_bytes_, bytes_ += allocation.bytes);
}

void Allocations::remove(const void* start) {
  if (const auto removed = by_start_.extract(address_of(start))) bytes_ -= removed.mapped().bytes;
}

const Allocation* Allocations::starting_at(const void* start) const {
  const auto found = by_start_.find(address_of(start));
  return found == by_start_.end() ? nullptr : &found->second;
}

const Allocation* Allocations::holding(std::uint64_t address, std::uint64_t bytes) const {
  const auto after = by_start_.upper_bound(address);
  if (after == by_start_.begin()) return nullptr;
  const Allocation& nearest = std::prev(after)->second;
  return nearest.holds(address, bytes) ? &nearest : nullptr;
}

DeviceMemory::DeviceMemory()
    : addresses_(address_of(reserve(capacity, PROT_NONE))),
      contents_(address_of(reserve(capacity, PROT_READ | PROT_WRITE))),
      sector_uses_(static_cast<SectorUse*>(
          reserve(capacity / sector_bytes * sizeof(SectorUse), PROT_READ | PROT_WRITE))) {}

void* DeviceMemory::allocate(std::size_t bytes, int device) {
  constexpr std::uint64_t gap = 1 << 21, alignment = 1 << 16;
  const std::uint64_t with_gap = (bytes + gap) / alignment * alignment;
  if (used_ + with_gap > capacity) return nullptr;
  const std::uint64_t start = addresses_ + std::exchange(used_, used_ + with_gap);
  allocations_.add({start, bytes, device});
  return reinterpret_cast<void*>(start);
}

void DeviceMemory::release(void* start) {
  madvise(reach(start), allocations_.starting_at(start)->bytes, MADV_DONTNEED);
  allocations_.remove(start);
}

void* DeviceMemory::reach(const void* pointer) const {
  return reinterpret_cast<void*>(address_of(pointer) + (contains(pointer) ? contents_ - addresses_ : 0));
}

const Allocation* DeviceMemory::visible(std::uint64_t address, std::uint64_t bytes, int device) const {
  const Allocation* holder = allocations_.holding(address, bytes);
  if (!holder) return mapped_.holding(address, bytes);
  return holder->device == device ? holder : nullptr;
}

GlobalAccess DeviceMemory::access_for_launch(int device, Counters& counters) {
  return [this, device, &counters, launch = ++launches_, recent = Allocation{}](
             const Lanes& addresses, LaneMask mask, std::size_t bytes, bool writes) mutable {
    Lanes sectors;
    auto end = sectors.begin();
    int lanes_on_host = 0;
    for_each_lane(mask, [&](int lane) {
      if (!recent.holds(addresses[lane], bytes)) {
        const Allocation* holder = visible(addresses[lane], bytes, device);
        if (!holder && allocations_.holding(addresses[lane], bytes)) throw Fault("memory of another GPU");
        if (!holder) throw Fault(std::string(writes ? "a write" : "a read") + " outside every allocation");
        recent = *holder;
      }
      if (recent.start - addresses_ >= capacity) {
        ++lanes_on_host;
        return;
      }
      const std::uint64_t sector = (addresses[lane] - addresses_) / sector_bytes;
      if (std::find(std::reverse_iterator(end), sectors.rend(), sector) != sectors.rend()) return;
      *end++ = sector;
      SectorUse& use = sector_uses_[sector];
      if (std::exchange(writes ? use.written : use.read, launch) != launch)
        counters.device_bytes += sector_bytes;
    });
    counters.sectors += end - sectors.begin();
    ++counters.requests;
    if (lanes_on_host > 0 && end != sectors.begin())
      throw Fault("the emulator cannot reach the host's and the GPU's memory in one request");
    return lanes_on_host > 0 ? 0 : contents_ - addresses_;
  };
}

}  // namespace triga::emulator
