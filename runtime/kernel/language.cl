// The kernel language, as OpenCL C sees it; language.hpp describes it.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

#define TRIGA_FUNCTION static inline __attribute__((always_inline))
#define TRIGA_UNROLL _Pragma("unroll 8")
// Not restrict: inlined, that becomes an intrinsic which Oclgrind cannot run.
#define TRIGA_READ(Type) __global const Type*
#define TRIGA_WRITE(Type) __global Type*
#define TRIGA_UPDATE(Type) __global Type*
#define TRIGA_GLOBAL __global
#define TRIGA_SHARED __local
#define TRIGA_GENERIC
#define TRIGA_OF_REAL(Structure) struct Structure
#define TRIGA_PREFETCH(address)
#define has_sign_bit signbit
#define TRIGA_FOR_EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)
#define TRIGA_FOR_OWN_LANES(i) _Pragma("unroll") for (int i = 0; i < own_lanes; ++i)
#define TRIGA_FOR_THREADS(i, block, count) for (int i = (block).thread; i < (count); i += (block).threads)

typedef struct {
  int item;
  int thread;
  int threads;
  __local double* shared;
} Block;

// On a CPU a block is one thread, and PoCL takes ten times as long to compile a kernel with barriers.
#if TRIGA_ON_CPU
#define block_barrier()
#else
#define block_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

enum { team_lanes = 32, team_rows = 4, own_lanes = team_lanes / TRIGA_TEAM_SIZE };

typedef struct {
  int item;
  int lane;
  __local double* sums;
} Team;

#if TRIGA_TEAM_SIZE == 32

TRIGA_FUNCTION double team_dot(Team team, __global const double* x, __global const double* y, int size) {
  double sum = 0;
  TRIGA_UNROLL
  for (int i = team.lane; i < size; i += 32) sum = fma(x[i], y[i], sum);
  // The team may still be reading the previous product.
  barrier(CLK_LOCAL_MEM_FENCE);
  team.sums[team.lane] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int width = 16; width > 0; width /= 2) {
    if (team.lane < width) team.sums[team.lane] += team.sums[team.lane + width];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return team.sums[0];
}

#else

// On a CPU device one work item keeps all 32 sums in vector registers.
TRIGA_FUNCTION double team_dot(Team team, __global const double* x, __global const double* y, int size) {
  double sums[32];
#pragma unroll
  for (int lane = 0; lane < 32; ++lane) sums[lane] = 0;
  int start = 0;
  for (; start + 32 <= size; start += 32) {
#pragma unroll
    for (int lane = 0; lane < 32; ++lane) sums[lane] = fma(x[start + lane], y[start + lane], sums[lane]);
  }
#pragma unroll
  for (int lane = 0; lane < 32; ++lane) {
    if (start + lane < size) sums[lane] = fma(x[start + lane], y[start + lane], sums[lane]);
  }
#pragma unroll
  for (int width = 16; width > 0; width /= 2) {
#pragma unroll
    for (int lane = 0; lane < width; ++lane) sums[lane] += sums[lane + width];
  }
  return sums[0];
}

#endif

TRIGA_FUNCTION void team_dots(Team team, __global const double* x, int rows, __global const double* y,
                              int size, double* dots) {
  for (int row = 0; row < rows; ++row) dots[row] = team_dot(team, x + row * size, y, size);
}
