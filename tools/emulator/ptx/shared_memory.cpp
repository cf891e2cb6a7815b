#include "tools/emulator/ptx/shared_memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "tools/emulator/ptx/kernel.hpp"

namespace triga::emulator {

SharedMemory::SharedMemory(std::size_t dynamic_bytes, const std::vector<std::size_t>& static_bytes,
                           std::size_t unit)
    : unit_bits_(std::countr_zero(unit)) {
  arrays_.emplace_back(dynamic_bytes, unit);
  for (const std::size_t bytes : static_bytes) arrays_.emplace_back(bytes, unit);
}

void SharedMemory::start_block() {
  for (Array& array : arrays_) std::ranges::fill(array.bytes, std::byte{0xff});
  pass_barrier();
}

std::byte* SharedMemory::access(std::uint32_t address, std::size_t bytes, int thread, bool writes) {
  const std::size_t index = address / shared_array_spacing, offset = address % shared_array_spacing;
  if (index >= arrays_.size() || offset + bytes > arrays_[index].bytes.size())
    throw Fault("an address outside every shared array");
  Array& array = arrays_[index];
  const auto refuse_other = [&](int other, const char* deed) {
    if (other == nobody || other == thread) return;
    throw Fault(fmt::format("a race on shared memory: thread {} {} what thread {} {} since the last barrier",
                            thread, writes ? "writes" : "reads", other, deed));
  };
  for (Users& users : std::span(array.users).subspan(offset >> unit_bits_, bytes >> unit_bits_)) {
    if (users.interval != interval_) users = {.interval = interval_};
    refuse_other(users.writer, "wrote");
    if (writes) {
      refuse_other(users.reader, "read");
      refuse_other(users.other_reader, "read");
      users.writer = std::int16_t(thread);
    } else if (users.reader == nobody) {
      users.reader = std::int16_t(thread);
    } else if (users.reader != thread) {
      users.other_reader = std::int16_t(thread);
    }
  }
  return &array.bytes[offset];
}

}  // namespace triga::emulator
