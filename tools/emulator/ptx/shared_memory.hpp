// A block's shared memory, which notices races between its barriers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace triga::emulator {

class SharedMemory {
 public:
  /// No access is smaller than `unit` bytes, a power of two.
  SharedMemory(std::size_t dynamic_bytes, const std::vector<std::size_t>& static_bytes, std::size_t unit);

  /// Fills it with NaN or -1, since a block inherits nothing.
  void start_block();
  void pass_barrier() { ++interval_; }

  /// Returns where the bytes are. It is a Fault if they are outside their array, or if since the last barrier
  /// another thread has used any of them and either use is a write.
  std::byte* access(std::uint32_t address, std::size_t bytes, int thread, bool writes);

 private:
  static constexpr int nobody = -1;

  /// Who has used a unit in one interval. Of any two readers, one differs from a later writer.
  struct Users {
    std::uint32_t interval = 0;
    std::int16_t writer = nobody, reader = nobody, other_reader = nobody;
  };
  struct Array {
    Array(std::size_t size, std::size_t unit) : bytes(size), users(size / unit) {}
    std::vector<std::byte> bytes;
    std::vector<Users> users;
  };

  std::vector<Array> arrays_;
  int unit_bits_;
  std::uint32_t interval_ = 0;
};

}  // namespace triga::emulator
