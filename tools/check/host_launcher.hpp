#pragma once

#include <bit>
#include <vector>

#include "runtime/launcher.hpp"

namespace triga::check {

/// Runs the kernels that an accelerator would, by their CPU loops.
class HostLauncher final : public Launcher {
 public:
  explicit HostLauncher(BlockLimits limits = {}) : limits_(limits) {}

  BlockLimits block_limits() override { return limits_; }
  void start(const Codelet& codelet, const Launch& launch) override { codelet.cpu(launch, {}); }
  Argument scratch(std::size_t bytes) override {
    // NaN, should anything be read before it is written.
    memory_.assign(bytes, std::byte{0xff});
    return {.bits = std::bit_cast<std::uintptr_t>(memory_.data()), .bytes = bytes, .is_buffer = true};
  }

 private:
  BlockLimits limits_;
  std::vector<std::byte> memory_;
};

}  // namespace triga::check
