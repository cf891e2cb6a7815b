// The work that a process has given to its GPUs. docs/gpu.md defines the counters.
#pragma once

#include <cstdint>
#include <fstream>
#include <string>

namespace triga::emulator {

struct Counters {
  std::uint64_t launches = 0, device_bytes = 0, sectors = 0, requests = 0, bus_copies = 0, bus_bytes = 0,
                warps = 0, pageable_bytes = 0, pinned_bytes = 0, allocated_bytes = 0, instructions = 0;

  /// Every process of a command appends to one file, which tools/emulate-gpu adds up.
  void append_to(const std::string& path) const {
    std::ofstream(path, std::ios::app)
        << launches << ' ' << device_bytes << ' ' << sectors << ' ' << requests << ' ' << bus_copies << ' '
        << bus_bytes << ' ' << warps << ' ' << pageable_bytes << ' ' << pinned_bytes << ' ' << allocated_bytes
        << ' ' << instructions << '\n';
  }
};

}  // namespace triga::emulator
