#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "runtime/io/cache_directory.hpp"
#include "runtime/machine/opencl.hpp"
#include "runtime/options.hpp"
#include "runtime/support/environment.hpp"

namespace triga::detail {

struct Accelerator {
  DeviceKind kind = DeviceKind::cuda;
  /// StarPU's number for it, among its kind.
  int index = 0;
  std::string name;
  /// Tells like devices apart, and is the same in every process. It sorts neighbouring CUDA GPUs together.
  std::string location;
  std::int64_t memory = 0;
  bool is_cpu = false;
  /// OpenCL may refuse a buffer above a quarter of the memory.
  std::int64_t largest_buffer = std::numeric_limits<std::int64_t>::max();
  cl_device_id opencl_id = nullptr;
  /// Keeps a GPU that admits one process for this one.
  std::shared_ptr<_cl_context> opencl_context;
};

/// What StarPU was built to drive.
struct DriverLimits {
  int cpu_workers = 0;
  int cuda_devices = 0;
  int opencl_devices = 0;
  /// Otherwise it starts the CUDA driver in any case.
  bool skips_unused_cuda = false;
};

/// Returns what other programs have left of the device's memory, or 0 if it admits no further process. OpenCL
/// cannot tell, and gives all of it. This process then holds the device, so open only those that it will use.
std::int64_t open_device(Accelerator& device);

/// The devices that StarPU numbers, which are more than it is asked to use.
struct ListedDevices {
  int cuda = 0;
  int opencl = 0;
};

ListedDevices count_listed_devices(const DriverLimits& limits, bool uses_cuda);

/// The CUDA and OpenCL devices that `wanted` admits; empty means automatic choice. Drivers that are not
/// needed are hidden through `environment`, because StarPU would load them, at a cost of 0.1 to 1 s. Throws
/// `InputError` if a named kind is absent, and adds to `warnings` if a driver is unfit.
std::vector<Accelerator> find_accelerators(const std::vector<DeviceKind>& wanted, const DriverLimits& limits,
                                           const CacheDirectory& cache, Environment& environment,
                                           std::vector<std::string>& warnings);

/// StarPU and the drivers list their devices once for a process, so a guest hides none that a later runtime
/// may want. These are the ones of `visible` that `wanted` admits.
std::vector<Accelerator> admitted_accelerators(std::vector<Accelerator> visible,
                                               const std::vector<DeviceKind>& wanted);

}  // namespace triga::detail
