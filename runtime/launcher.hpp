#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/codelet.hpp"
#include "runtime/kernel/operand.hpp"

namespace triga {

/// What a device offers to blocks. The defaults are the least that OpenCL promises.
struct BlockLimits {
  /// The most for one block.
  std::size_t shared_bytes = 32 << 10;
  std::int32_t multiprocessors = 1;
};

/// Lets a running task start other kernels on its own device, so that one task can be several kernels on an
/// accelerator and one fused loop on a core.
class Launcher {
 public:
  virtual ~Launcher() = default;

  /// Kernels run in the order in which they are started.
  virtual void start(const Codelet& codelet, const Launch& launch) = 0;
  /// This worker's own buffer of at least `bytes`, with any content. Call it once in a task.
  virtual Argument scratch(std::size_t bytes) = 0;
  virtual BlockLimits block_limits() { return {}; }
  /// A buffer with these numbers, for kernels that are started before the next call and only read it. A
  /// device keeps its copy for later tasks. A core uses `numbers` itself.
  virtual Argument table(std::span<const std::int32_t> numbers) {
    return {.bits = std::bit_cast<std::uintptr_t>(numbers.data()),
            .bytes = numbers.size_bytes(),
            .is_buffer = true};
  }

  /// Give one of the task's arguments, or the scratch buffer, for each buffer.
  template <class... Parameters, class... Values>
  void start(const Kernel<Parameters...>& kernel, std::int32_t items, Values... values) {
    start_blocks(kernel, items, {}, values...);
  }

  /// The same for a kernel of blocks, with their size.
  template <class... Parameters, class... Values>
  void start_blocks(const Kernel<Parameters...>& kernel, std::int32_t items, BlockSize size,
                    Values... values) {
    const std::array arguments{argument_for<Parameters>(values)...};
    if (items > 0) start(*kernel.codelet, Launch{items, arguments, size});
  }

 private:
  template <class Parameter, class Value>
  static Argument argument_for(Value value) {
    if constexpr (std::is_arithmetic_v<Parameter>) {
      return Operand(Parameter{value}).argument;
    } else {
      return value;
    }
  }
};

}  // namespace triga
