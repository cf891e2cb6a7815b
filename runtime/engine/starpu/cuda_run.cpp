#include "runtime/engine/starpu/cuda_run.hpp"

#include <fmt/core.h>
#include <starpu.h>

#include "runtime/engine/starpu/worker_launcher.hpp"
#include "runtime/error.hpp"

namespace triga::detail {

#ifdef TRIGA_WITH_CUDA
void check_cuda(cudaError_t status, std::string_view action) {
  if (status != cudaSuccess)
    throw Error(fmt::format("CUDA could not {}: {}", action, cudaGetErrorString(status)));
}

std::shared_ptr<CUevent_st> make_cuda_event(unsigned flags) {
  cudaEvent_t made = nullptr;
  check_cuda(cudaEventCreateWithFlags(&made, flags), "make an event");
  return {made, cudaEventDestroy};
}

namespace {

std::shared_ptr<CUevent_st> mark(cudaStream_t stream) {
  auto event = make_cuda_event(cudaEventDefault);
  check_cuda(cudaEventRecord(event.get(), stream), "record an event");
  return event;
}

}  // namespace

CudaRun::CudaRun(Worker& worker, DeviceMemory& memory, const Codelet& codelet, const Launch& launch,
                 const CacheDirectory& cache)
    : is_first_(worker.loaded.insert(&codelet).second) {
  cudaStream_t stream = starpu_cuda_get_local_stream();
  // An earlier call may have left its error behind.
  cudaGetLastError();
  start_ = mark(stream);
  WorkerLauncher(worker, &memory, launch, cache, stream).start(codelet, launch);
  // Making room for temporaries polls transfers, which leaves "not ready" behind.
  if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess && status != cudaErrorNotReady)
    check_cuda(status, fmt::format("run the kernel {}", codelet.name));
  end_ = mark(stream);
}

double CudaRun::seconds() const {
  float milliseconds = 0;
  if (cudaEventElapsedTime(&milliseconds, start_.get(), end_.get()) != cudaSuccess) return 0;
  return 1e-3 * milliseconds;
}

void wait_for_cuda_kernels(const Worker& worker) {
  if (worker.statistics.kind == DeviceKind::cuda)
    check_cuda(cudaStreamSynchronize(starpu_cuda_get_local_stream()), "finish a kernel");
}

BlockLimits cuda_block_limits() {
  int device = 0;
  check_cuda(cudaGetDevice(&device), "name its device");
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    check_cuda(cudaDeviceGetAttribute(&value, which, device), "describe a device");
    return value;
  };
  return {.shared_bytes = static_cast<std::size_t>(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)),
          .multiprocessors = attribute(cudaDevAttrMultiProcessorCount)};
}

#else

CudaRun::CudaRun(Worker& /*worker*/, DeviceMemory& /*memory*/, const Codelet& /*codelet*/,
                 const Launch& /*launch*/, const CacheDirectory& /*cache*/)
    : is_first_(true) {
  throw Error("this build has no CUDA");
}

double CudaRun::seconds() const {
  return 0;
}

void wait_for_cuda_kernels(const Worker& /*worker*/) {}

BlockLimits cuda_block_limits() {
  return {};
}

#endif

}  // namespace triga::detail
