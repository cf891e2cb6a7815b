#include "codelets/dense/cublas.hpp"

#ifdef TRIGA_WITH_CUDA
#include <map>
#include <memory>
#include <string>

namespace triga::dense {

const SharedLibrary& cublas() {
  static const SharedLibrary library({"libcublas.so." + std::to_string(CUBLAS_VER_MAJOR)}, "cuBLAS");
  return library;
}

void check_cublas(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Error(std::string("cuBLAS could not ") + action + ": " +
              TRIGA_FIND(cublas(), cublasGetStatusString)(status));
}

cublasHandle_t cublas_handle(const DeviceContext& device) {
  // By stream, because StarPU can be told to drive several workers from one thread.
  thread_local std::map<void*, std::shared_ptr<cublasContext>> handles;
  if (const auto found = handles.find(device.queue); found != handles.end()) return found->second.get();

  const auto set_stream = TRIGA_FIND(cublas(), cublasSetStream);
  const auto destroy = TRIGA_FIND(cublas(), cublasDestroy);
  cublasHandle_t made = nullptr;
  check_cublas(TRIGA_FIND(cublas(), cublasCreate)(&made), "start");
  const std::shared_ptr<cublasContext> owned(made, [=](cublasHandle_t handle) {
    // StarPU has destroyed the stream by the time its thread ends.
    set_stream(handle, nullptr);
    destroy(handle);
  });
  check_cublas(set_stream(made, static_cast<cudaStream_t>(device.queue)), "take a stream");
  handles.emplace(device.queue, owned);
  return made;
}

}  // namespace triga::dense
#endif
