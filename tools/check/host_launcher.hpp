#pragma once

#include <bit>
#include <vector>

#include "runtime/launcher.hpp"

namespace triga::check {

/// Runs the kernels that an accelerator would, by their CPU loops.
class HostLauncher final : public Launcher {
 public:
  void start(const Codelet& codelet, const Launch& launch) override { codelet.cpu(launch, {}); }
  Argument scratch(std::size_t bytes) override {
    memory_.resize(bytes);
    return {.bits = std::bit_cast<std::uintptr_t>(memory_.data()), .bytes = bytes, .is_buffer = true};
  }

 private:
  std::vector<std::byte> memory_;
};

}  // namespace triga::check
