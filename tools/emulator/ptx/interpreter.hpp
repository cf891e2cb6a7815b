// Runs a kernel: block after block, and in a block warp after warp, from one barrier to the next.
#pragma once

#include <cstddef>
#include <functional>

#include "tools/emulator/ptx/kernel.hpp"

namespace triga::emulator {

struct Extent {
  std::array<std::uint64_t, 3> sizes;

  std::uint64_t count() const { return sizes[0] * sizes[1] * sizes[2]; }
  std::array<std::uint64_t, 3> coordinates(std::uint64_t index) const {
    return {index % sizes[0], index / sizes[0] % sizes[1], index / sizes[0] / sizes[1]};
  }
};

struct Launch {
  Extent grid, block;
  std::size_t dynamic_shared_bytes;
  std::vector<std::byte> parameters;
  /// Reverses the order of the blocks and of their warps, on which no result may depend.
  bool is_backwards;
};

/// Checks a warp's load or store of global memory, and returns what to add to its addresses to reach the
/// bytes.
using GlobalAccess =
    std::function<std::uint64_t(const Lanes& addresses, LaneMask, std::size_t bytes, bool writes)>;

/// Returns how many instructions the warps have run.
std::uint64_t run_kernel(const Kernel& kernel, Launch launch, const GlobalAccess& global);

}  // namespace triga::emulator
