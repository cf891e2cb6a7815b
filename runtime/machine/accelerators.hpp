#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "runtime/io/cache_directory.hpp"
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

/// What StarPU was built to drive.
struct DriverLimits {
  int cpu_workers = 0;
  int cuda_devices = 0;
  int opencl_devices = 0;
  /// Otherwise it starts the CUDA driver in any case, and measures the bus of every GPU that it can see.
  bool skips_unused_cuda = false;
};

/// What other programs have left of the device's memory, or 0 if it admits no further process. It starts the
/// device, so ask only about those that will be used. OpenCL cannot tell, and gives all of it.
std::int64_t free_memory_of(const Accelerator& device);

/// Counts the devices whose buses StarPU will measure, which are more than it is asked to use.
std::string describe_buses(const DriverLimits& limits, bool uses_cuda);

/// The CUDA and OpenCL devices that `wanted` admits; empty means automatic choice. Drivers that are not
/// needed are hidden through `environment`, because StarPU would load them, at a cost of 0.1 to 1 s. Throws
/// `InputError` if a named kind is absent.
std::vector<Accelerator> find_accelerators(const std::vector<DeviceKind>& wanted, const DriverLimits& limits,
                                           const CacheDirectory& cache, Environment& environment);

/// StarPU and the drivers list their devices once for a process, so a guest hides none that a later runtime
/// may want. These are the ones of `visible` that `wanted` admits.
std::vector<Accelerator> admitted_accelerators(std::vector<Accelerator> visible,
                                               const std::vector<DeviceKind>& wanted);

}  // namespace triga::detail
