#include "runtime/machine/cuda_devices.hpp"

#include <fmt/format.h>
#ifdef TRIGA_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

#include <algorithm>
#include <future>

#include "runtime/io/files.hpp"
#include "runtime/support/log.hpp"

#ifndef TRIGA_OLDEST_CUDA_ARCHITECTURE
#define TRIGA_OLDEST_CUDA_ARCHITECTURE 0
#endif

namespace triga::detail {

#ifdef TRIGA_WITH_CUDA
namespace {

/// Otherwise the driver compiles the PTX, which it can do only if it is as new as the toolkit.
bool has_machine_code([[maybe_unused]] int capability) {
#ifdef TRIGA_CUDA_MACHINE_CODE
  return std::ranges::any_of(std::initializer_list<int>{TRIGA_CUDA_MACHINE_CODE},
                             [&](int built) { return built / 10 == capability / 10 && built <= capability; });
#else
  return true;
#endif
}

std::string describe_old_driver(int driver) {
  const auto text = [](int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); };
  return fmt::format("the NVIDIA driver is too old: it supports CUDA {}, and this build needs {}",
                     text(driver), text(CUDART_VERSION));
}

CudaSurvey explain_failed_count(cudaError_t status, int driver) {
  // The runtime calls a missing driver insufficient too.
  if (driver == 0 || status == cudaErrorStubLibrary) return {.obstacle = "no NVIDIA driver is installed"};
  if (status == cudaErrorNoDevice || variable("CUDA_VISIBLE_DEVICES") == "") return {};
  return {.obstacle = status == cudaErrorInsufficientDriver ? describe_old_driver(driver)
                                                            : cudaGetErrorString(status),
          .blames_driver = true};
}

}  // namespace

CudaSurvey find_cuda_devices(int most) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    cudaGetLastError();
    return explain_failed_count(status, driver);
  }
  CudaSurvey survey;
  for (int index = 0; index < std::min(count, most); ++index) {
    cudaDeviceProp properties{};
    if (cudaGetDeviceProperties(&properties, index) != cudaSuccess) continue;
    const int capability = 10 * properties.major + properties.minor;
    if (capability < TRIGA_OLDEST_CUDA_ARCHITECTURE) {
      const std::string obstacle =
          fmt::format("{} has compute capability {}.{}, and this build needs {}", properties.name,
                      properties.major, properties.minor, TRIGA_OLDEST_CUDA_ARCHITECTURE / 10.0);
      log::info("{}", obstacle);
      if (!survey.blames_driver) survey.obstacle = obstacle;
      continue;
    }
    if (driver < CUDART_VERSION && !has_machine_code(capability)) {
      survey.obstacle = describe_old_driver(driver) + " for " + properties.name;
      survey.blames_driver = true;
      continue;
    }
    // The instances into which a GPU may be split share its place on the bus.
    const std::string identity = fingerprint({properties.uuid.bytes, sizeof properties.uuid.bytes});
    survey.devices.push_back({.kind = DeviceKind::cuda,
                              .index = index,
                              .name = properties.name,
                              .location = fmt::format("{:04x}:{:02x}:{:02x}:{}", properties.pciDomainID,
                                                      properties.pciBusID, properties.pciDeviceID, identity),
                              .memory = static_cast<std::int64_t>(properties.totalGlobalMem)});
  }
  // The bus order follows the packages, as the ranks' shares of the cores do.
  std::ranges::stable_sort(survey.devices, {}, &Accelerator::location);
  return survey;
}

int count_cuda_devices() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

bool on_cuda_device(int index, const std::function<void()>& work) {
  const auto run = [&] {
    if (cudaSetDevice(index) != cudaSuccess) return false;
    work();
    return true;
  };
  return std::async(std::launch::async, run).get();
}

std::int64_t free_cuda_memory(int index) {
  std::size_t free = 0;
  std::size_t total = 0;
  on_cuda_device(index, [&] {
    if (cudaMemGetInfo(&free, &total) != cudaSuccess) free = 0;
  });
  return static_cast<std::int64_t>(free);
}

#else

CudaSurvey find_cuda_devices(int /*most*/) {
  return {.obstacle = "this build has no CUDA"};
}

int count_cuda_devices() {
  return 0;
}

bool on_cuda_device(int /*index*/, const std::function<void()>& /*work*/) {
  return false;
}

std::int64_t free_cuda_memory(int /*index*/) {
  return 0;
}

#endif

}  // namespace triga::detail
