#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/detail/environment.hpp"
#include "runtime/detail/files.hpp"
#include "runtime/options.hpp"

namespace triga::detail {

struct Accelerator {
  DeviceKind kind = DeviceKind::cuda;
  /// StarPU's number for it, among its kind.
  int index = 0;
  std::string name;
  /// Tells like devices apart, and sorts neighbours next to each other.
  std::string location;
  std::int64_t memory = 0;
  bool is_cpu = false;
};

/// The CUDA and OpenCL devices that `wanted` admits; empty means automatic choice. Drivers that are not
/// needed are hidden through `environment`, because StarPU would load them, at a cost of 0.1 to 1 s. Throws
/// `InputError` if a named kind is absent.
std::vector<Accelerator> find_accelerators(const std::vector<DeviceKind>& wanted, const Home& home,
                                           Environment& environment);

}  // namespace triga::detail
