// A kernel's PTX, decoded for the interpreter.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace triga::emulator {

/// What a kernel did wrong, or what the emulator cannot run.
struct Fault : std::runtime_error {
  using runtime_error::runtime_error;
};

inline constexpr int warp_size = 32;
/// A register: its bits in each lane of a warp.
using Lanes = std::array<std::uint64_t, warp_size>;
using LaneMask = std::uint32_t;

void for_each_lane(LaneMask mask, auto visit) {
  for (; mask != 0; mask &= mask - 1) visit(std::countr_zero(mask));
}

/// The first registers of every kernel. Each of the four vectors takes three, for x, y and z.
enum FixedRegister {
  thread_index = 0,
  block_index = 3,
  block_size = 6,
  grid_size = 9,
  zero = 12,
  first_free
};

/// Shared arrays lie this far apart, so that an index beyond one does not reach the next. The dynamic one is
/// first.
inline constexpr std::uint32_t shared_array_spacing = 1 << 20;

struct Instruction {
  enum class Kind { compute, load, store, branch, leave, shuffle, barrier };
  enum class Space { global, shared, local, parameter };
  using Compute = void (*)(Lanes* registers, const Instruction&, LaneMask);

  Kind kind = Kind::compute;
  /// Registers, in the order of the text. A load or a store has its address first.
  std::vector<int> operands;
  /// The register of the predicate, or -1.
  int guard = -1;
  bool is_guard_negated = false;
  Compute compute = nullptr;
  int branch_target = 0;
  Space space = Space::global;
  int element_bytes = 0;
  bool is_signed = false;
  std::int64_t offset = 0;
  std::string text;
};

struct Parameter {
  std::size_t offset, bytes;
};

struct Kernel {
  std::vector<Instruction> code;
  std::vector<Parameter> parameters;
  std::size_t parameter_bytes = 0;
  /// Literals and the addresses of variables have registers too.
  std::map<int, std::uint64_t> constants;
  int registers = first_free;
  std::size_t local_bytes = 0;
  std::vector<std::size_t> static_shared_bytes;
  std::uint64_t most_threads = 1024;
  bool has_barrier = false;
};

/// An instruction that the emulator does not know is a Fault, never a guess.
Kernel parse_kernel(const std::string& ptx, const std::string& entry);

}  // namespace triga::emulator
