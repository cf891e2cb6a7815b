#include "codelets/dense/gemm.hpp"

#include <cblas.h>
#include <clblast_c.h>

#include <string>

#include "codelets/dense/blas_buffers.hpp"
#include "codelets/dense/cublas.hpp"
#include "runtime/error.hpp"
#include "runtime/kernel/library_need.hpp"
#include "runtime/support/shared_library.hpp"

namespace triga::dense {
namespace {

/// Where a matrix starts in its buffer, and the distance between its columns.
struct Storing {
  int offset, stride;
};

/// A launch's arguments, with each matrix as the device addresses it. For parts of buffers, the `Storing` of
/// a, b and c follows those of `gemm`.
template <class T, class Address = T*>
struct Product {
  explicit Product(std::span<const Argument> given)
      : a(given[0].as<Address>()),
        b(given[1].as<Address>()),
        c(given[2].as<Address>()),
        transpose_a(given[3].as<bool>()),
        transpose_b(given[4].as<bool>()),
        m(given[5].as<int>()),
        n(given[6].as<int>()),
        k(given[7].as<int>()),
        alpha(given[8].as<T>()),
        beta(given[9].as<T>()),
        in_a(storing(given, 10, transpose_a ? k : m)),
        in_b(storing(given, 12, transpose_b ? n : k)),
        in_c(storing(given, 14, m)) {}

  static Storing storing(std::span<const Argument> given, std::size_t at, int rows) {
    return at < given.size() ? Storing{given[at].as<int>(), given[at + 1].as<int>()} : Storing{0, rows};
  }

  Address a, b, c;
  bool transpose_a, transpose_b;
  int m, n, k;
  T alpha, beta;
  Storing in_a, in_b, in_c;
};

template <class T>
auto for_precision(auto in_double, auto in_single) {
  if constexpr (std::is_same_v<T, double>) {
    return in_double;
  } else {
    return in_single;
  }
}

template <class T>
void gemm_on_cpu(const Launch& launch, const DeviceContext& /*device*/) {
  const auto op = [](bool transpose) { return transpose ? CblasTrans : CblasNoTrans; };
  const Product<T> p(launch.arguments);
  const BlasBuffer blas;
  const auto multiply = for_precision<T>(blas->dgemm, blas->sgemm);
  multiply(CblasColMajor, op(p.transpose_a), op(p.transpose_b), p.m, p.n, p.k, p.alpha, p.a + p.in_a.offset,
           p.in_a.stride, p.b + p.in_b.offset, p.in_b.stride, p.beta, p.c + p.in_c.offset, p.in_c.stride);
}

const SharedLibrary& clblast() {
  static const SharedLibrary library({"libclblast.so.1"}, "CLBlast");
  return library;
}

template <class T>
void gemm_on_opencl(const Launch& launch, const DeviceContext& device) {
  static const auto multiply =
      for_precision<T>(TRIGA_FIND(clblast(), CLBlastDgemm), TRIGA_FIND(clblast(), CLBlastSgemm));
  const auto op = [](bool transpose) { return transpose ? CLBlastTransposeYes : CLBlastTransposeNo; };
  const Product<T, cl_mem> p(launch.arguments);
  auto* queue = static_cast<cl_command_queue>(device.queue);
  const CLBlastStatusCode status =
      multiply(CLBlastLayoutColMajor, op(p.transpose_a), op(p.transpose_b), p.m, p.n, p.k, p.alpha, p.a,
               p.in_a.offset, p.in_a.stride, p.b, p.in_b.offset, p.in_b.stride, p.beta, p.c, p.in_c.offset,
               p.in_c.stride, &queue, nullptr);
  if (status == CLBlastOpenCLBuildProgramFailure)
    throw Error("the OpenCL device cannot compile CLBlast's kernels; leave opencl out of the devices");
  if (status != CLBlastSuccess) throw Error("CLBlast could not multiply: status " + std::to_string(status));
}

#ifdef TRIGA_WITH_CUDA
template <class T>
void gemm_on_cuda(const Launch& launch, const DeviceContext& device) {
  static const auto multiply =
      for_precision<T>(TRIGA_FIND(cublas(), cublasDgemm), TRIGA_FIND(cublas(), cublasSgemm));
  const auto op = [](bool transpose) { return transpose ? CUBLAS_OP_T : CUBLAS_OP_N; };
  const Product<T> p(launch.arguments);
  check_cublas(multiply(cublas_handle(device), op(p.transpose_a), op(p.transpose_b), p.m, p.n, p.k, &p.alpha,
                        p.a + p.in_a.offset, p.in_a.stride, p.b + p.in_b.offset, p.in_b.stride, &p.beta,
                        p.c + p.in_c.offset, p.in_c.stride),
               "multiply");
}
#else
template <class T>
constexpr Codelet::Function gemm_on_cuda = nullptr;
#endif

template <class T>
constexpr Codelet gemm_codelet(std::string_view name) {
  return {.name = name,
          .cost = {.flops_per_item = gemm_flops_per_item, .share_of_peak = 0.85},
          .cpu = gemm_on_cpu<T>,
          .cuda = gemm_on_cuda<T>,
          .opencl = gemm_on_opencl<T>};
}

const LibraryNeed dgemm_needs_clblast(dgemm_codelet, DeviceKind::opencl, [] { clblast(); });
const LibraryNeed sgemm_needs_clblast(sgemm_codelet, DeviceKind::opencl, [] { clblast(); });
#ifdef TRIGA_WITH_CUDA
const LibraryNeed dgemm_needs_cublas(dgemm_codelet, DeviceKind::cuda, [] { cublas(); });
const LibraryNeed sgemm_needs_cublas(sgemm_codelet, DeviceKind::cuda, [] { cublas(); });
#endif

}  // namespace

constinit const Codelet dgemm_codelet = gemm_codelet<double>("dgemm");
constinit const Codelet sgemm_codelet = gemm_codelet<float>("sgemm");

void multiply_by_transpose(int m, int n, int k, const double* a, const double* b, double* c) {
  const BlasBuffer blas;
  blas->dgemm(CblasColMajor, CblasNoTrans, CblasTrans, m, n, k, 1, a, m, b, n, 0, c, m);
}

}  // namespace triga::dense
