#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "runtime/kernel/device_kind.hpp"

namespace triga {

/// One argument of a running task: a buffer where the device keeps it, or a scalar.
struct Argument {
  /// The buffer's address or OpenCL memory object, or the scalar's bytes.
  std::uint64_t bits = 0;
  std::size_t bytes = 0;
  bool is_buffer = false;

  template <class T>
  [[nodiscard]] T as() const {
    T value;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): for a pointer, its own size is meant
    std::memcpy(static_cast<void*>(&value), &bits, sizeof(T));
    return value;
  }
};

/// The size of each block, for a kernel whose items are blocks.
struct BlockSize {
  static constexpr std::int32_t most_threads = 256;

  /// A device may give fewer, and a core gives one.
  std::int32_t threads = most_threads;
  std::size_t shared_bytes = 16 << 10;
};

struct Launch {
  std::int32_t items = 0;
  std::span<const Argument> arguments;
  BlockSize block{};
};

class Launcher;

/// What a codelet needs of the device that runs it.
struct DeviceContext {
  /// A `cudaStream_t` or a `cl_command_queue`; the runtime waits for it after the codelet returns.
  void* queue = nullptr;
  Launcher* launcher = nullptr;
};

/// What one task costs, until timings on the device say better. Its bytes are those of its buffers.
struct Cost {
  double flops_per_item = 0;
  double flops_per_byte = 0;
  /// For a task of several kernels: what they pass to each other through an accelerator's memory.
  double staged_bytes_per_item = 0;
  /// Of a device's peak flops, where a simulation knows nothing else of it.
  double share_of_peak = 0.3;
  /// For a kernel of blocks: how many a CUDA multiprocessor must have registers for.
  int blocks_at_once = 1;
};

/// What runs one item of a kernel.
enum class ItemKind : std::uint8_t { thread, team, block };

/// How to compile a kernel body for OpenCL.
struct OpenClBody {
  std::string_view source;
  std::string_view function;
  /// The types of the parameters after the first.
  std::span<const std::string_view> parameters;
  ItemKind item = ItemKind::thread;
};

/// A kind of task, with an implementation for each kind of device that can run it.
/// `TRIGA_KERNEL` makes one from a kernel body. It must outlive the runtime.
struct Codelet {
  using Function = void (*)(const Launch&, const DeviceContext&);

  /// Names its performance model.
  std::string_view name;
  Cost cost;
  Function cpu = nullptr;
  Function cuda = nullptr;
  Function opencl = nullptr;
  /// Used where `opencl` is null.
  OpenClBody opencl_body;
  /// For a task of several kernels: one of them. When its source changes, the stored timings are dropped.
  const Codelet* made_of = nullptr;

  [[nodiscard]] bool runs_on(DeviceKind kind) const {
    if (kind == DeviceKind::cpu) return cpu != nullptr;
    if (kind == DeviceKind::cuda) return cuda != nullptr;
    return opencl != nullptr || !opencl_body.source.empty();
  }
};

/// A codelet with its parameter types, which `Runtime::submit` checks.
template <class... Parameters>
struct Kernel {
  const Codelet* codelet = nullptr;
  /// Negative means one item per element of the first buffer written.
  std::int64_t items = -1;

  /// The same kernel, run for `count` items.
  [[nodiscard]] constexpr Kernel over(std::int64_t count) const { return {codelet, count}; }
};

/// One of the two, such as the kernel for `double` or that for `float`.
template <class Real, class ForDouble, class ForFloat>
constexpr auto for_real(const ForDouble& for_double, const ForFloat& for_float) {
  if constexpr (sizeof(Real) == sizeof(double)) {
    return for_double;
  } else {
    return for_float;
  }
}

}  // namespace triga
