#ifdef TRIGA_WITH_CUDA
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#endif
#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <vector>

#include "runtime/error.hpp"
#include "runtime/support/shared_library.hpp"
#include "tools/check/reference/reference.hpp"

namespace triga::reference {

#ifdef TRIGA_WITH_CUDA
namespace {

void require(cudaError_t status) {
  if (status != cudaSuccess) throw Error(fmt::format("CUDA failed: {}", cudaGetErrorString(status)));
}

void require(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw Error(fmt::format("cuBLAS failed with status {}", static_cast<int>(status)));
}

std::shared_ptr<double> device_array(std::size_t bytes) {
  void* start = nullptr;
  require(cudaMalloc(&start, bytes));
  return {static_cast<double*>(start), cudaFree};
}

std::shared_ptr<CUstream_st> make_stream() {
  cudaStream_t stream = nullptr;
  require(cudaStreamCreateWithFlags(&stream, cudaStreamDefault));
  return {stream, cudaStreamDestroy};
}

std::shared_ptr<CUevent_st> event_after(cudaStream_t stream) {
  cudaEvent_t made = nullptr;
  require(cudaEventCreateWithFlags(&made, cudaEventDefault));
  const std::shared_ptr<CUevent_st> event(made, cudaEventDestroy);
  require(cudaEventRecord(made, stream));
  return event;
}

/// The best time sets the hardest target, and leaves out the first, which loads code and wakes the GPU.
double least_seconds(cudaStream_t stream, int repeats, auto work) {
  float least = std::numeric_limits<float>::infinity();
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const auto start = event_after(stream);
    work();
    const auto end = event_after(stream);
    require(cudaEventSynchronize(end.get()));
    float milliseconds = 0;
    require(cudaEventElapsedTime(&milliseconds, start.get(), end.get()));
    least = std::min(least, milliseconds);
  }
  return 1e-3 * least;
}

std::shared_ptr<double> upload_example(int seed, std::int64_t size) {
  std::vector<double> entries(size * size);
  for (std::int64_t column = 0; column < size; ++column) {
    for (std::int64_t row = 0; row < size; ++row)
      entries[row + column * size] = example_entry(seed, row, column);
  }
  const std::size_t bytes = entries.size() * sizeof(double);
  const auto array = device_array(bytes);
  require(cudaMemcpy(array.get(), entries.data(), bytes, cudaMemcpyHostToDevice));
  return array;
}

}  // namespace

double copy_bandwidth(std::int64_t bytes) {
  const auto stream = make_stream();
  const auto from = device_array(bytes);
  const auto to = device_array(bytes);
  require(cudaMemset(from.get(), 0x5a, bytes));
  const auto copy = [&] {
    require(cudaMemcpyAsync(to.get(), from.get(), bytes, cudaMemcpyDeviceToDevice, stream.get()));
  };
  return 2 * static_cast<double>(bytes) / least_seconds(stream.get(), 50, copy);
}

double cublas_rate(std::int64_t size) {
  const SharedLibrary library({fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR)}, "cuBLAS");
  const auto stream = make_stream();
  cublasHandle_t handle = nullptr;
  require(TRIGA_FIND(library, cublasCreate)(&handle));
  const std::shared_ptr<cublasContext> owned(handle, TRIGA_FIND(library, cublasDestroy));
  require(TRIGA_FIND(library, cublasSetStream)(handle, stream.get()));
  const auto a = upload_example(1, size);
  const auto b = upload_example(2, size);
  const auto c = device_array(size * size * sizeof(double));
  const auto multiply = [&, dgemm = TRIGA_FIND(library, cublasDgemm), n = static_cast<int>(size)] {
    const double one = 1;
    const double zero = 0;
    require(
        dgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a.get(), n, b.get(), n, &zero, c.get(), n));
  };
  const auto edge = static_cast<double>(size);
  return 2 * edge * edge * edge / least_seconds(stream.get(), 4, multiply);
}

#else

double copy_bandwidth(std::int64_t /*bytes*/) {
  throw Error("this build has no CUDA");
}

double cublas_rate(std::int64_t /*size*/) {
  throw Error("this build has no CUDA");
}

#endif

}  // namespace triga::reference
