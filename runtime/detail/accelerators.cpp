#include "runtime/detail/accelerators.hpp"

#include <fmt/core.h>
#include <starpu.h>

#include <algorithm>
#include <array>

#include "runtime/detail/opencl.hpp"
#include "runtime/error.hpp"

namespace triga::detail {
namespace {

namespace fs = std::filesystem;

std::vector<Accelerator> find_cuda_devices([[maybe_unused]] std::string& why_none) {
  std::vector<Accelerator> devices;
#ifdef TRIGA_WITH_CUDA
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    why_none = cudaGetErrorString(status);
    cudaGetLastError();
    return devices;
  }
  for (int index = 0; index < std::min(count, STARPU_MAXCUDADEVS); ++index) {
    cudaDeviceProp properties{};
    if (cudaGetDeviceProperties(&properties, index) != cudaSuccess) continue;
    devices.push_back({.kind = DeviceKind::cuda,
                       .index = index,
                       .name = properties.name,
                       .location = fmt::format("{:04x}:{:02x}:{:02x}", properties.pciDomainID,
                                               properties.pciBusID, properties.pciDeviceID),
                       .memory = static_cast<std::int64_t>(properties.totalGlobalMem)});
  }
  // The bus order follows the packages, as the ranks' shares of the cores do.
  std::ranges::stable_sort(devices, {}, &Accelerator::location);
#else
  why_none = "this build has no CUDA";
#endif
  return devices;
}

/// Lists devices in StarPU's order, so that positions are its device numbers.
std::vector<Accelerator> find_opencl_devices(bool admit_cpus) {
  std::array<cl_platform_id, 4> platforms{};
  cl_uint platform_count = 0;
  if (clGetPlatformIDs(platforms.size(), platforms.data(), &platform_count) != CL_SUCCESS) return {};
  const cl_device_type types =
      CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | (admit_cpus ? CL_DEVICE_TYPE_CPU : 0);

  std::vector<Accelerator> devices;
  int index = 0;
  for (cl_uint platform = 0; platform < std::min<cl_uint>(platform_count, platforms.size()); ++platform) {
    std::array<cl_device_id, STARPU_MAXOPENCLDEVS> ids{};
    cl_uint count = 0;
    if (clGetDeviceIDs(platforms.at(platform), types, ids.size(), ids.data(), &count) != CL_SUCCESS) continue;
    for (cl_uint position = 0; position < count && index < STARPU_MAXOPENCLDEVS; ++position, ++index) {
      cl_device_id id = ids.at(position);
      if (device_number(id, CL_DEVICE_DOUBLE_FP_CONFIG) == 0) continue;
      devices.push_back({.kind = DeviceKind::opencl,
                         .index = index,
                         .name = device_text(id, CL_DEVICE_NAME),
                         .location = std::to_string(index),
                         .memory = static_cast<std::int64_t>(device_number(id, CL_DEVICE_GLOBAL_MEM_SIZE)),
                         .is_cpu = is_cpu_device(id)});
    }
  }
  return devices;
}

/// The installed OpenCL drivers that may offer a GPU which CUDA does not already drive.
std::vector<fs::path> gpu_drivers(bool cuda_in_use) {
  std::vector<fs::path> drivers;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator("/etc/OpenCL/vendors", absent)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("pocl") || name.starts_with("oclgrind")) continue;
    if (!(cuda_in_use && name.starts_with("nvidia"))) drivers.push_back(entry.path());
  }
  std::ranges::sort(drivers);
  return drivers;
}

void offer_only(const std::vector<fs::path>& drivers, const Home& home, Environment& environment) {
  std::string names;
  for (const auto& driver : drivers) names += driver.string();
  const fs::path folder = home.folder(fs::path("opencl-drivers") / fingerprint(names));
  std::error_code exists_already;
  for (const auto& driver : drivers) fs::create_symlink(driver, folder / driver.filename(), exists_already);
  environment.suggest("OCL_ICD_VENDORS", folder);
}

}  // namespace

std::vector<Accelerator> find_accelerators(const std::vector<DeviceKind>& wanted, const Home& home,
                                           Environment& environment) {
  const auto named = [&](DeviceKind kind) { return std::ranges::find(wanted, kind) != wanted.end(); };

  std::vector<Accelerator> devices;
  if (wanted.empty() || named(DeviceKind::cuda)) {
    std::string why_none = "no device is visible";
    devices = find_cuda_devices(why_none);
    if (devices.empty() && named(DeviceKind::cuda))
      throw InputError("no cuda device can be used: " + why_none);
  } else if (!named(DeviceKind::opencl)) {
    // NVIDIA's OpenCL driver obeys this variable too.
    environment.suggest("CUDA_VISIBLE_DEVICES", "");
  }

  if (named(DeviceKind::opencl)) {
    environment.suggest("STARPU_OPENCL_ON_CPUS", "1");
    // Otherwise PoCL starts a thread per core beside the CPU workers.
    environment.suggest("POCL_DEVICES", "basic");
  } else {
    offer_only(wanted.empty() ? gpu_drivers(!devices.empty()) : std::vector<fs::path>{}, home, environment);
    if (!wanted.empty()) return devices;
  }
  auto opencl = find_opencl_devices(variable("STARPU_OPENCL_ON_CPUS").value_or("0") != "0");
  if (opencl.empty() && named(DeviceKind::opencl)) {
    throw InputError(
        "no opencl device with double precision was found; install its driver, or PoCL for the CPU");
  }
  devices.insert(devices.end(), opencl.begin(), opencl.end());
  return devices;
}

}  // namespace triga::detail
