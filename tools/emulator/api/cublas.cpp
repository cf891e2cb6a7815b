// Stands in for cuBLAS: its rules for arguments, and then OpenBLAS once the stream gets there.

#include <cblas.h>
#include <cublas_v2.h>

#include <algorithm>
#include <memory>

#include "tools/emulator/api/library_call.hpp"

using triga::emulator::LibraryCall;

// cuBLAS's headers fix this name.
struct cublasContext {
  cudaStream_t stream = nullptr;
};

namespace {

CBLAS_TRANSPOSE transposition(cublasOperation_t operation) {
  return operation == CUBLAS_OP_N ? CblasNoTrans : CblasTrans;
}

template <class T>
LibraryCall::Operand matrix(const T* start, int rows, int columns, int stride) {
  return {start, columns == 0 ? 0 : (size_t(columns - 1) * stride + rows) * sizeof(T)};
}

cublasStatus_t status_of(cudaError_t error) {
  return error == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

template <class T>
cublasStatus_t gemm(auto multiply, cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                    int m, int n, int k, T alpha, const T* a, int lda, const T* b, int ldb, T beta, T* c,
                    int ldc) {
  const auto [a_rows, a_columns] = op_a == CUBLAS_OP_N ? std::pair{m, k} : std::pair{k, m};
  const auto [b_rows, b_columns] = op_b == CUBLAS_OP_N ? std::pair{k, n} : std::pair{n, k};
  if (m < 0 || n < 0 || k < 0 || lda < std::max(1, a_rows) || ldb < std::max(1, b_rows) ||
      ldc < std::max(1, m))
    return CUBLAS_STATUS_INVALID_VALUE;
  if (m == 0 || n == 0) return CUBLAS_STATUS_SUCCESS;
  const LibraryCall call{.name = "cublasGemm",
                         .flops = 2.0 * m * n * k,
                         .operands = {matrix(a, a_rows, a_columns, lda), matrix(b, b_rows, b_columns, ldb),
                                      matrix(c, m, n, ldc)},
                         .work = [=](const std::vector<void*>& at) {
                           multiply(CblasColMajor, transposition(op_a), transposition(op_b), m, n, k, alpha,
                                    static_cast<T*>(at[0]), lda, static_cast<T*>(at[1]), ldb, beta,
                                    static_cast<T*>(at[2]), ldc);
                         }};
  return status_of(triga_emulator_enqueue(handle->stream, call));
}

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  // This makes the context.
  if (cudaFree(nullptr) != cudaSuccess) return CUBLAS_STATUS_NOT_INITIALIZED;
  *handle = std::make_unique<cublasContext>().release();
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  const std::unique_ptr<cublasContext> owned(handle);
  return status_of(cudaDeviceSynchronize());
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusString(cublasStatus_t) {
  return "the emulator refused the call";
}

cublasStatus_t cublasDgemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                           int n, int k, const double* alpha, const double* a, int lda, const double* b,
                           int ldb, const double* beta, double* c, int ldc) {
  return gemm(cblas_dgemm, handle, op_a, op_b, m, n, k, *alpha, a, lda, b, ldb, *beta, c, ldc);
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                           int n, int k, const float* alpha, const float* a, int lda, const float* b, int ldb,
                           const float* beta, float* c, int ldc) {
  return gemm(cblas_sgemm, handle, op_a, op_b, m, n, k, *alpha, a, lda, b, ldb, *beta, c, ldc);
}

cublasStatus_t cublasDtrsm(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill,
                           cublasOperation_t operation, cublasDiagType_t diagonal, int m, int n,
                           const double* alpha, const double* a, int lda, double* b, int ldb) {
  const int size = side == CUBLAS_SIDE_LEFT ? m : n;
  if (m < 0 || n < 0 || lda < std::max(1, size) || ldb < std::max(1, m)) return CUBLAS_STATUS_INVALID_VALUE;
  if (m == 0 || n == 0) return CUBLAS_STATUS_SUCCESS;
  const LibraryCall call{.name = "cublasTrsm",
                         .flops = 1.0 * m * n * size,
                         .operands = {matrix(a, size, size, lda), matrix(b, m, n, ldb)},
                         .work = [=, scale = *alpha](const std::vector<void*>& at) {
                           cblas_dtrsm(CblasColMajor, side == CUBLAS_SIDE_LEFT ? CblasLeft : CblasRight,
                                       fill == CUBLAS_FILL_MODE_UPPER ? CblasUpper : CblasLower,
                                       transposition(operation),
                                       diagonal == CUBLAS_DIAG_UNIT ? CblasUnit : CblasNonUnit, m, n, scale,
                                       static_cast<double*>(at[0]), lda, static_cast<double*>(at[1]), ldb);
                         }};
  return status_of(triga_emulator_enqueue(handle->stream, call));
}
