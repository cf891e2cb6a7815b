#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "runtime/io/files.hpp"
#include "runtime/options.hpp"
#include "runtime/support/environment.hpp"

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
  /// OpenCL may refuse a buffer above a quarter of the memory.
  std::int64_t largest_buffer = std::numeric_limits<std::int64_t>::max();
};

/// What other programs have left of the device's memory, or 0 if it admits no further process. It starts the
/// device, so ask only about those that will be used. OpenCL cannot tell, and gives all of it.
std::int64_t free_memory_of(const Accelerator& device);

/// Counts the devices whose buses StarPU will measure, which are more than it is asked to use.
std::string describe_buses(bool uses_cuda);

/// The CUDA and OpenCL devices that `wanted` admits; empty means automatic choice. Drivers that are not
/// needed are hidden through `environment`, because StarPU would load them, at a cost of 0.1 to 1 s. Throws
/// `InputError` if a named kind is absent.
std::vector<Accelerator> find_accelerators(const std::vector<DeviceKind>& wanted, const CacheDirectory& cache,
                                           Environment& environment);

}  // namespace triga::detail
