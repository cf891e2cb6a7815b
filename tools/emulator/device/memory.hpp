// The memory of all the GPUs. Its addresses fault on the host, since the bytes are kept elsewhere.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

#include "tools/emulator/device/counters.hpp"
#include "tools/emulator/ptx/interpreter.hpp"

namespace triga::emulator {

inline std::uint64_t address_of(const void* pointer) {
  return reinterpret_cast<std::uint64_t>(pointer);
}

struct Allocation {
  std::uint64_t start = 0, bytes = 0;
  int device = 0;

  bool holds(std::uint64_t address, std::uint64_t size) const {
    return address >= start && size <= bytes && address - start <= bytes - size;
  }
};

class Allocations {
 public:
  void add(const Allocation& allocation);
  void remove(const void* start);
  /// At any one time.
  std::uint64_t most_bytes() const { return most_bytes_; }
  /// These return null if there is none.
  const Allocation* starting_at(const void* start) const;
  const Allocation* holding(std::uint64_t address, std::uint64_t bytes) const;

 private:
  std::map<std::uint64_t, Allocation> by_start_;
  std::uint64_t bytes_ = 0, most_bytes_ = 0;
};

class DeviceMemory {
 public:
  DeviceMemory();

  /// No address comes twice, and a gap follows each allocation. Returns null once the addresses are used up.
  void* allocate(std::size_t bytes, int device);
  void release(void* start);
  const Allocations& allocations() const { return allocations_; }
  /// The host's memory that all GPUs may address.
  Allocations& mapped() { return mapped_; }
  /// What holds these bytes, among all that the GPU may address. Null if nothing does.
  const Allocation* visible(std::uint64_t address, std::uint64_t bytes, int device) const;

  bool contains(const void* pointer) const { return address_of(pointer) - addresses_ < capacity; }
  /// Where the host finds the bytes at a pointer of either kind.
  void* reach(const void* pointer) const;

  /// Checks and counts the loads and stores of one launch.
  GlobalAccess access_for_launch(int device, Counters& counters);

 private:
  static constexpr std::uint64_t capacity = std::uint64_t{1} << 39, sector_bytes = 32;
  /// The last launches that read and wrote a sector.
  struct SectorUse {
    std::uint32_t read, written;
  };

  std::uint64_t addresses_, contents_;
  SectorUse* sector_uses_;
  std::uint64_t used_ = 0;
  std::uint32_t launches_ = 0;
  Allocations allocations_, mapped_;
};

}  // namespace triga::emulator
