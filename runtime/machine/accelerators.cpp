#include "runtime/machine/accelerators.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "runtime/error.hpp"
#include "runtime/machine/cuda_devices.hpp"
#include "runtime/machine/opencl.hpp"
#include "runtime/support/guest_mode.hpp"

namespace triga::detail {
namespace {

namespace fs = std::filesystem;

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

/// A launcher may show each rank another GPU as its device 0, so the index alone does not tell.
std::string locate_opencl_device(cl_device_id id, int index) {
  struct Query {
    std::string_view extension;
    cl_device_info what;
    std::size_t bytes;
    /// The bytes before it are padding.
    std::size_t first = 0;
  };
  // By number, since older headers lack the names: the UUID, and three ways to ask for the place on the bus.
  constexpr std::array queries{Query{"cl_khr_device_uuid", 0x106A, 16},
                               Query{"cl_khr_pci_bus_info", 0x410F, 16},
                               Query{"cl_amd_device_attribute_query", 0x4037, 24, 21},
                               Query{"cl_nv_device_attribute_query", 0x4008, 4}};
  const std::string extensions = device_text(id, CL_DEVICE_EXTENSIONS);
  std::string identity;
  for (const Query& query : queries) {
    std::string answer(query.bytes, '\0');
    if (extensions.find(query.extension) != std::string::npos &&
        clGetDeviceInfo(id, query.what, answer.size(), answer.data(), nullptr) == CL_SUCCESS)
      identity += answer.substr(query.first);
  }
  if (!identity.empty()) return fingerprint(identity);
  for (const char* mask :
       {"ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK", "CUDA_VISIBLE_DEVICES"})
    identity += is_cpu_device(id) ? "" : variable(mask).value_or("") + ";";
  return fingerprint(identity + std::to_string(index));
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
                       .location = locate_opencl_device(id, index),
                       .memory = bytes(CL_DEVICE_GLOBAL_MEM_SIZE),
                       .is_cpu = is_cpu_device(id),
                       .largest_buffer = bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                       .opencl_id = id});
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

std::int64_t open_device(Accelerator& device) {
  if (device.kind == DeviceKind::cuda) return free_cuda_memory(device.index);
  if (device.is_cpu) return device.memory;
  if (!device.opencl_context) device.opencl_context = make_context(device.opencl_id);
  return device.opencl_context ? device.memory : 0;
}

ListedDevices count_listed_devices(const DriverLimits& limits, bool uses_cuda) {
  // StarPU lists them once for a process.
  static const auto opencl = static_cast<int>(list_opencl_devices(limits.opencl_devices).size());
  const int cuda = uses_cuda || !limits.skips_unused_cuda ? count_cuda_devices() : 0;
  return {.cuda = std::min(cuda, limits.cuda_devices), .opencl = opencl};
}

std::vector<Accelerator> find_accelerators(const std::vector<DeviceKind>& wanted, const DriverLimits& limits,
                                           const CacheDirectory& cache, Environment& environment,
                                           std::vector<std::string>& warnings) {
  const auto named = [&](DeviceKind kind) { return std::ranges::find(wanted, kind) != wanted.end(); };

  std::vector<Accelerator> devices;
  if (wanted.empty() || named(DeviceKind::cuda) || is_guest()) {
    CudaSurvey cuda = find_cuda_devices(limits.cuda_devices);
    devices = std::move(cuda.devices);
    if (devices.empty() && named(DeviceKind::cuda))
      throw InputError("no cuda device can be used: " + cuda.obstacle);
    if (cuda.blames_driver && (wanted.empty() || named(DeviceKind::cuda)))
      warnings.push_back(
          fmt::format("{}: {}", devices.empty() ? "CUDA is left out" : "a GPU is left out", cuda.obstacle));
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
