#include "runtime/machine/bus.hpp"

#ifdef TRIGA_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

#include "runtime/machine/cuda_devices.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::detail {
namespace {

constexpr std::size_t probe_bytes = 16 * mebibyte;

/// `copy` moves that many bytes, waits for them, and returns whether it could.
BusLink time_link(const std::function<bool(std::size_t)>& copy) {
  constexpr int trials = 4;
  bool works = true;
  const auto least_seconds = [&](std::size_t bytes) {
    double least = infinity;
    for (int trial = 0; trial < trials; ++trial) {
      const Stopwatch watch;
      works = works && copy(bytes);
      least = std::min(least, watch.seconds());
    }
    return least;
  };
  const BusLink link{probe_bytes / least_seconds(probe_bytes), least_seconds(1)};
  return works ? link : BusLink{};
}

HostLinks measure_opencl_links(const Accelerator& device) {
  const auto context = device.opencl_context ? device.opencl_context : make_context(device.opencl_id);
  const auto queue = context ? make_queue(context.get(), device.opencl_id) : nullptr;
  if (!queue) return {};
  const std::unique_ptr<_cl_mem, decltype(&clReleaseMemObject)> buffer(
      clCreateBuffer(context.get(), CL_MEM_READ_WRITE, probe_bytes, nullptr, nullptr), clReleaseMemObject);
  if (!buffer) return {};
  std::vector<std::byte> host(probe_bytes);
  const auto time_with = [&](auto enqueue) {
    return time_link([&](std::size_t bytes) {
      return enqueue(queue.get(), buffer.get(), CL_TRUE, 0, bytes, host.data(), 0, nullptr, nullptr) ==
                 CL_SUCCESS &&
             clFinish(queue.get()) == CL_SUCCESS;
    });
  };
  return {time_with(clEnqueueWriteBuffer), time_with(clEnqueueReadBuffer)};
}

#ifdef TRIGA_WITH_CUDA
using CudaMemory = std::unique_ptr<void, cudaError_t (*)(void*)>;

CudaMemory probe_on_device() {
  void* memory = nullptr;
  return {cudaMalloc(&memory, probe_bytes) == cudaSuccess ? memory : nullptr, cudaFree};
}

CudaMemory pinned_probe() {
  void* memory = nullptr;
  return {cudaHostAlloc(&memory, probe_bytes, cudaHostAllocDefault) == cudaSuccess ? memory : nullptr,
          cudaFreeHost};
}

BusLink time_cuda_link(const CudaMemory& from, const CudaMemory& to) {
  return time_link([&](std::size_t bytes) {
    return from && to && cudaMemcpy(to.get(), from.get(), bytes, cudaMemcpyDefault) == cudaSuccess &&
           cudaDeviceSynchronize() == cudaSuccess;
  });
}
#endif

}  // namespace

HostLinks measure_host_links(const Accelerator& device) {
  if (device.kind == DeviceKind::opencl) return measure_opencl_links(device);
  HostLinks links;
#ifdef TRIGA_WITH_CUDA
  on_cuda_device(device.index, [&] {
    const CudaMemory on_host = pinned_probe();
    const CudaMemory on_device = probe_on_device();
    links = {time_cuda_link(on_host, on_device), time_cuda_link(on_device, on_host)};
  });
#endif
  return links;
}

BusLink measure_peer_link([[maybe_unused]] const Accelerator& from, [[maybe_unused]] const Accelerator& to) {
  BusLink link;
#ifdef TRIGA_WITH_CUDA
  on_cuda_device(from.index, [&] {
    const CudaMemory source = probe_on_device();
    if (cudaSetDevice(to.index) != cudaSuccess) return;
    const CudaMemory target = probe_on_device();
    // StarPU will enable it for the run, and expects to be the first.
    const bool was_disabled = cudaDeviceEnablePeerAccess(from.index, 0) == cudaSuccess;
    link = time_cuda_link(source, target);
    if (was_disabled) cudaDeviceDisablePeerAccess(from.index);
  });
#endif
  return link;
}

}  // namespace triga::detail
