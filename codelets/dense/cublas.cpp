#include "codelets/dense/cublas.hpp"

#ifdef TRIGA_WITH_CUDA
#include <memory>
#include <string>

namespace triga::dense {

const VendorLibrary& cublas() {
  static const VendorLibrary library("libcublas.so." + std::to_string(CUBLAS_VER_MAJOR), "cuBLAS");
  return library;
}

void check_cublas(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Error(std::string("cuBLAS could not ") + action + ": " +
              TRIGA_FIND(cublas(), cublasGetStatusString)(status));
}

cublasHandle_t cublas_handle(const DeviceContext& device) {
  thread_local const auto handle = [&] {
    cublasHandle_t made = nullptr;
    check_cublas(TRIGA_FIND(cublas(), cublasCreate)(&made), "start");
    std::unique_ptr<cublasContext, decltype(&cublasDestroy)> owned(made, TRIGA_FIND(cublas(), cublasDestroy));
    check_cublas(TRIGA_FIND(cublas(), cublasSetStream)(made, static_cast<cudaStream_t>(device.queue)),
                 "take a stream");
    return owned;
  }();
  return handle.get();
}

}  // namespace triga::dense
#endif
