#include "runtime/machine/accelerators.hpp"

#include <fmt/format.h>
#ifdef TRIGA_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

#include <algorithm>
#include <array>
#include <future>

#include "runtime/error.hpp"
#include "runtime/machine/opencl.hpp"
#include "runtime/support/guest_mode.hpp"
#include "runtime/support/log.hpp"

#ifndef TRIGA_OLDEST_CUDA_ARCHITECTURE
#define TRIGA_OLDEST_CUDA_ARCHITECTURE 0
#endif

namespace triga::detail {
namespace {

namespace fs = std::filesystem;

std::vector<Accelerator> find_cuda_devices([[maybe_unused]] int most,
                                           [[maybe_unused]] std::string& why_none) {
  std::vector<Accelerator> devices;
#ifdef TRIGA_WITH_CUDA
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    why_none = cudaGetErrorString(status);
    cudaGetLastError();
    return devices;
  }
  for (int index = 0; index < std::min(count, most); ++index) {
    cudaDeviceProp properties{};
    if (cudaGetDeviceProperties(&properties, index) != cudaSuccess) continue;
    if (10 * properties.major + properties.minor < TRIGA_OLDEST_CUDA_ARCHITECTURE) {
      why_none = fmt::format("{} has compute capability {}.{}, and this build needs {}", properties.name,
                             properties.major, properties.minor, TRIGA_OLDEST_CUDA_ARCHITECTURE / 10.0);
      log::info("{}", why_none);
      continue;
    }
    // The instances into which a GPU may be split share its place on the bus.
    const std::string identity = fingerprint({properties.uuid.bytes, sizeof properties.uuid.bytes});
    devices.push_back({.kind = DeviceKind::cuda,
                       .index = index,
                       .name = properties.name,
                       .location = fmt::format("{:04x}:{:02x}:{:02x}:{}", properties.pciDomainID,
                                               properties.pciBusID, properties.pciDeviceID, identity),
                       .memory = static_cast<std::int64_t>(properties.totalGlobalMem)});
  }
  // The bus order follows the packages, as the ranks' shares of the cores do.
  std::ranges::stable_sort(devices, {}, &Accelerator::location);
#else
  why_none = "this build has no CUDA";
#endif
  return devices;
}

/// In StarPU's order, so that positions are its device numbers.
std::vector<cl_device_id> list_opencl_devices(int most) {
  std::array<cl_platform_id, 4> platforms{};
  cl_uint platform_count = 0;
  if (clGetPlatformIDs(platforms.size(), platforms.data(), &platform_count) != CL_SUCCESS) return {};
  const bool admits_cpus = variable("STARPU_OPENCL_ON_CPUS").value_or("0") != "0";
  const cl_device_type types =
      CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | (admits_cpus ? CL_DEVICE_TYPE_CPU : 0);

  std::vector<cl_device_id> all;
  for (cl_uint platform = 0; platform < std::min<cl_uint>(platform_count, platforms.size()); ++platform) {
    std::vector<cl_device_id> ids(static_cast<std::size_t>(most));
    cl_uint count = 0;
    if (clGetDeviceIDs(platforms.at(platform), types, ids.size(), ids.data(), &count) != CL_SUCCESS) continue;
    all.insert(all.end(), ids.begin(), ids.begin() + std::min(std::size_t{count}, ids.size() - all.size()));
  }
  return all;
}

std::vector<Accelerator> find_opencl_devices(int most) {
  const std::vector<cl_device_id> ids = list_opencl_devices(most);
  std::vector<Accelerator> devices;
  for (int index = 0; index < std::ssize(ids); ++index) {
    cl_device_id id = ids[static_cast<std::size_t>(index)];
    const auto bytes = [&](cl_device_info what) {
      return static_cast<std::int64_t>(device_number(id, what));
    };
    if (device_number(id, CL_DEVICE_DOUBLE_FP_CONFIG) == 0) continue;
    devices.push_back({.kind = DeviceKind::opencl,
                       .index = index,
                       .name = device_text(id, CL_DEVICE_NAME),
                       .location = std::to_string(index),
                       .memory = bytes(CL_DEVICE_GLOBAL_MEM_SIZE),
                       .is_cpu = is_cpu_device(id),
                       .largest_buffer = bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE)});
  }
  return devices;
}

/// The installed OpenCL drivers that may offer a GPU which CUDA does not already drive. A guest gets PoCL
/// too.
std::vector<fs::path> gpu_drivers(bool cuda_in_use) {
  std::vector<fs::path> drivers;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator("/etc/OpenCL/vendors", absent)) {
    const std::string name = entry.path().filename();
    if ((name.starts_with("pocl") && !is_guest()) || name.starts_with("oclgrind")) continue;
    if (!(cuda_in_use && name.starts_with("nvidia"))) drivers.push_back(entry.path());
  }
  std::ranges::sort(drivers);
  return drivers;
}

void offer_only(const std::vector<fs::path>& drivers, const CacheDirectory& cache, Environment& environment) {
  std::string names;
  for (const auto& driver : drivers) names += driver.string();
  const fs::path folder = cache.folder(fs::path("opencl-drivers") / fingerprint(names));
  std::error_code exists_already;
  for (const auto& driver : drivers) fs::create_symlink(driver, folder / driver.filename(), exists_already);
  environment.suggest("OCL_ICD_VENDORS", folder);
}

}  // namespace

std::int64_t free_memory_of(const Accelerator& device) {
#ifdef TRIGA_WITH_CUDA
  const auto ask = [&] {
    std::size_t free = 0;
    std::size_t total = 0;
    const bool answers =
        cudaSetDevice(device.index) == cudaSuccess && cudaMemGetInfo(&free, &total) == cudaSuccess;
    return answers ? static_cast<std::int64_t>(free) : 0;
  };
  // The calling thread keeps its current device.
  if (device.kind == DeviceKind::cuda) return std::async(std::launch::async, ask).get();
#endif
  return device.memory;
}

std::string describe_buses(const DriverLimits& limits, [[maybe_unused]] bool uses_cuda) {
  // StarPU lists them once for a process.
  static const std::size_t opencl = list_opencl_devices(limits.opencl_devices).size();
  int cuda = 0;
#ifdef TRIGA_WITH_CUDA
  if ((uses_cuda || !limits.skips_unused_cuda) && cudaGetDeviceCount(&cuda) != cudaSuccess) cuda = 0;
#endif
  return fmt::format("{} cuda, {} opencl", cuda, opencl);
}

std::vector<Accelerator> find_accelerators(const std::vector<DeviceKind>& wanted, const DriverLimits& limits,
                                           const CacheDirectory& cache, Environment& environment) {
  const auto named = [&](DeviceKind kind) { return std::ranges::find(wanted, kind) != wanted.end(); };

  std::vector<Accelerator> devices;
  if (wanted.empty() || named(DeviceKind::cuda) || is_guest()) {
    std::string why_none = "no device is visible";
    devices = find_cuda_devices(limits.cuda_devices, why_none);
    if (devices.empty() && named(DeviceKind::cuda))
      throw InputError("no cuda device can be used: " + why_none);
  } else if (!named(DeviceKind::opencl) && !limits.skips_unused_cuda) {
    // NVIDIA's OpenCL driver obeys this variable too.
    environment.suggest("CUDA_VISIBLE_DEVICES", "");
  }

  if (is_guest()) environment.suggest("POCL_SIGFPE_HANDLER", "0");
  if (named(DeviceKind::opencl) || is_guest()) {
    environment.suggest("STARPU_OPENCL_ON_CPUS", "1");
    // Otherwise PoCL starts a thread per core beside the CPU workers.
    environment.suggest("POCL_DEVICES", "basic");
  }
  if (!named(DeviceKind::opencl)) {
    const bool seeks_gpus = wanted.empty() || is_guest();
    offer_only(seeks_gpus ? gpu_drivers(!devices.empty()) : std::vector<fs::path>{}, cache, environment);
    if (!seeks_gpus) return devices;
  }
  auto opencl = find_opencl_devices(limits.opencl_devices);
  if (opencl.empty() && named(DeviceKind::opencl)) {
    throw InputError(
        "no opencl device with double precision was found; install its driver, or PoCL for the CPU");
  }
  // A GPU that CUDA drives must not get a second worker, which would claim the same memory.
  std::erase_if(opencl, [&](const Accelerator& device) {
    return (wanted.empty() || named(DeviceKind::cuda)) &&
           std::ranges::count(devices, device.name, &Accelerator::name) > 0;
  });
  devices.insert(devices.end(), opencl.begin(), opencl.end());
  return devices;
}

std::vector<Accelerator> admitted_accelerators(std::vector<Accelerator> visible,
                                               const std::vector<DeviceKind>& wanted) {
  if (!is_guest()) return visible;
  std::erase_if(visible, [&](const Accelerator& device) {
    return wanted.empty() ? device.is_cpu : std::ranges::count(wanted, device.kind) == 0;
  });
  return visible;
}

}  // namespace triga::detail
