#pragma once

#include <cstdint>
#include <type_traits>

#include "runtime/kernel/language.hpp"

namespace triga::dense {

extern const Codelet dgemm_codelet;
extern const Codelet sgemm_codelet;

/// Parameters: a, b, c, transpose_a, transpose_b, m, n, k, alpha, beta.
template <class T, Access Result>
using GemmKernel = Kernel<TRIGA_READ(T), TRIGA_READ(T), Array<T, Result>, bool, bool, int, int, int, T, T>;

/// C = alpha op(A) op(B) + beta C, by OpenBLAS, cuBLAS or CLBlast. C is m x n and the sums have k terms; none
/// of them is 0. Each matrix lies column by column, without gaps, at the start of its buffer.
/// With `Access::write`, beta must be 0. Give the kernel `.over(gemm_items(m, n, k))`.
template <class T, Access Result = Access::update>
inline constexpr GemmKernel<T, Result> gemm{std::is_same_v<T, double> ? &dgemm_codelet : &sgemm_codelet};

/// Items only measure a product's cost, and are this large so that their number fits 32 bits.
inline constexpr std::int64_t gemm_flops_per_item = 1 << 16;

constexpr std::int64_t gemm_items(std::int64_t m, std::int64_t n, std::int64_t k) {
  return 2 * m * n * k / gemm_flops_per_item + 1;
}

/// C = A B' by OpenBLAS, on the calling thread, for a host task. The matrices lie as for `gemm`.
void multiply_by_transpose(int m, int n, int k, const double* a, const double* b, double* c);

}  // namespace triga::dense
