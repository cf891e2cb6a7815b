#pragma once

#ifdef TRIGA_WITH_CUDA
#include <cublas_v2.h>

#include "runtime/codelet.hpp"
#include "runtime/support/shared_library.hpp"

namespace triga::dense {

const SharedLibrary& cublas();

/// Throws `Error`, saying that cuBLAS could not do `action`.
void check_cublas(cublasStatus_t status, const char* action);

/// The calling worker's handle, which is bound to its device and stream.
cublasHandle_t cublas_handle(const DeviceContext& device);

}  // namespace triga::dense
#endif
