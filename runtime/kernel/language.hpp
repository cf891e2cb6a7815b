#pragma once

// The kernel language, as C++ and CUDA see it; language.cl is the same for OpenCL. See docs/runtime.md.

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "runtime/codelet.hpp"

#ifdef __CUDACC__
#define TRIGA_FUNCTION __device__ __forceinline__
#define TRIGA_UNROLL _Pragma("unroll 8")
#define TRIGA_VECTORISE
#define TRIGA_PREFETCH(address) static_cast<void>(address)
#else
#define TRIGA_FUNCTION [[gnu::always_inline]] inline
#define TRIGA_UNROLL
#define TRIGA_VECTORISE _Pragma("omp simd")
/// Asks a CPU for data that will be needed soon. The address need not be valid.
#define TRIGA_PREFETCH(address) __builtin_prefetch(address)
#endif

/// A loop that is unrolled whole. Only then do its arrays stay in registers, and the loop around it
/// vectorise.
#if defined(__CUDACC__) || defined(__clang__)
#define TRIGA_FOR_EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)
#else
#define TRIGA_FOR_EACH(i, count) _Pragma("GCC unroll 8") for (int i = 0; i < (count); ++i)
#endif

/// Loops over the lanes of its team that a thread runs: lanes `team.lane + i`.
#define TRIGA_FOR_OWN_LANES(i) \
  TRIGA_VECTORISE              \
  for (int i = 0; i < own_lanes; ++i)

/// Shares the numbers from 0 to `count` out among the threads of a block.
#define TRIGA_FOR_THREADS(i, block, count) for (int i = (block).thread; i < (count); i += (block).threads)

/// A buffer parameter of a kernel body, and how the body uses it. One that is written must be written in
/// full.
#define TRIGA_READ(Type) ::triga::Array<const Type, ::triga::Access::read>
#define TRIGA_WRITE(Type) ::triga::Array<Type, ::triga::Access::write>
#define TRIGA_UPDATE(Type) ::triga::Array<Type, ::triga::Access::update>

/// Marks a pointer into a buffer, which OpenCL must be told.
#define TRIGA_GLOBAL
/// The same for a pointer into a block's shared memory.
#define TRIGA_SHARED

/// Comes before a function or structure that is written once for `Real`. A kernel names its body as
/// `body<float>` or `body<double>`.
#define TRIGA_GENERIC template <class Real>
/// The type of such a structure.
#define TRIGA_OF_REAL(Structure) Structure<Real>

namespace triga {

enum class Access : std::uint8_t { read, write, update };

/// A pointer that remembers its access mode.
template <class T, Access Mode>
struct Array {
  T* first;

  // NOLINTNEXTLINE(google-explicit-constructor): bodies use it as the plain pointer that OpenCL gives them
  TRIGA_FUNCTION operator T*() const { return first; }
};

using std::fabs;
using std::fma;
using std::sqrt;

/// True of -0 too. A choice by it is one vector instruction, where a choice by `x < 0` is two.
template <class Real>
TRIGA_FUNCTION bool has_sign_bit(Real x) {
#ifdef __CUDACC__
  return signbit(x);
#else
  return std::bit_cast<std::conditional_t<sizeof(Real) == sizeof(double), std::int64_t, std::int32_t>>(x) < 0;
#endif
}

/// The partial sums of a long dot product. They suit vector registers and a warp alike.
inline constexpr int team_lanes = 32;

/// How many of them one thread runs.
#ifdef __CUDACC__
inline constexpr int own_lanes = 1;
#else
inline constexpr int own_lanes = team_lanes;
#endif

/// The first parameter of a body whose items are wide. On a GPU each lane of a team runs the body, so a
/// result that all of them have is stored by lane 0 alone.
struct Team {
  int item;
  int lane;
};

/// The first parameter of a body whose item is the work of several threads, which each run the body. On a CPU
/// there is one.
struct Block {
  int item;
  int thread;
  int threads;
  /// The block's own memory, with any content at the start.
  double* shared;
};

/// Waits for all of the block's threads, which then see what the others have written.
TRIGA_FUNCTION void block_barrier() {
#ifdef __CUDACC__
  __syncthreads();
#endif
}

/// The most rows that `team_dots` takes. One stream alone does not keep enough cache misses in flight.
inline constexpr int team_rows = 4;

namespace detail {

template <int Rows>
TRIGA_FUNCTION void dot_rows([[maybe_unused]] Team team, const double* x, const double* y, int size,
                             double* dots) {
  double sums[Rows][own_lanes] = {};
#ifdef __CUDACC__
  TRIGA_UNROLL
  for (int i = team.lane; i < size; i += team_lanes) {
    for (int row = 0; row < Rows; ++row) sums[row][0] = fma(x[row * size + i], y[i], sums[row][0]);
  }
  for (int row = 0; row < Rows; ++row) {
    double sum = sums[row][0];
    for (int half = team_lanes / 2; half > 0; half /= 2) sum += __shfl_xor_sync(0xffffffffU, sum, half);
    dots[row] = sum;
  }
#else
  int start = 0;
  for (; start + team_lanes <= size; start += team_lanes) {
    for (int row = 0; row < Rows; ++row) {
      const double* part = x + (row * size + start);
      TRIGA_FOR_OWN_LANES (i) sums[row][i] = fma(part[i], y[start + i], sums[row][i]);
    }
  }
  for (int row = 0; row < Rows; ++row) {
    double* sum = sums[row];
    for (int i = 0; start + i < size; ++i) sum[i] = fma(x[row * size + start + i], y[start + i], sum[i]);
    for (int half = team_lanes / 2; half > 0; half /= 2) {
      for (int i = 0; i < half; ++i) sum[i] += sum[i + half];
    }
    dots[row] = sum[0];
  }
#endif
}

}  // namespace detail

/// The sum of x[i] * y[i], with the same bits on every device: lane l adds the terms l, l + 32, ... in order,
/// and the lanes are then added by halves.
TRIGA_FUNCTION double team_dot(Team team, const double* x, const double* y, int size) {
  double dot = 0;
  detail::dot_rows<1>(team, x, y, size, &dot);
  return dot;
}

/// The `team_dot` with y of each of up to `team_rows` rows, which lie one after the other in x.
TRIGA_FUNCTION void team_dots(Team team, const double* x, int rows, const double* y, int size, double* dots) {
  if (rows == team_rows) return detail::dot_rows<team_rows>(team, x, y, size, dots);
  if (rows >= 2) detail::dot_rows<2>(team, x, y, size, dots);
  if (rows % 2 == 1) dots[rows - 1] = team_dot(team, x + (rows - 1) * size, y, size);
}

namespace detail {

template <class Item, class... Parameters>
Kernel<Parameters...> kernel_of(void (*)(Item, Parameters...));

}  // namespace detail
}  // namespace triga

// Only the files that triga_add_kernels generates define what this declares.
#ifndef TRIGA_DEFINE_KERNEL
#define TRIGA_DEFINE_KERNEL(name, body, ...)
#endif

/// Declares the kernel `name`, which runs `body` once per item. The rest are designated members of `Cost`.
#ifdef __CUDACC__
#define TRIGA_KERNEL(name, body, ...) TRIGA_DEFINE_KERNEL(name, body, __VA_ARGS__) static_assert(true)
#else
#define TRIGA_KERNEL(name, body, ...)                                \
  extern const ::triga::Codelet name##_codelet;                      \
  TRIGA_DEFINE_KERNEL(name, body, __VA_ARGS__)                       \
  inline constexpr decltype(::triga::detail::kernel_of(body)) name { \
    &name##_codelet                                                  \
  }
#endif
