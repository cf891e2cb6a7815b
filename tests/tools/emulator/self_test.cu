// Runs the case that its argument names: a sound kernel, or a planted fault. Prints CUDA's status and then
// the data, which start as 0, 1, 2 and so on.

#include <cstdio>
#include <functional>
#include <map>
#include <numeric>
#include <string>

constexpr int size = 1440;
// Two warps and part of a third.
constexpr int threads = 80;

__global__ void fill(double* x) {
  x[threadIdx.x] = 7;
}

__global__ void gather(double* x, int stride) {
  x[size / 2 + threadIdx.x] = x[threadIdx.x * stride];
}

__global__ void swap_halves(double* x, int lanes) {
  if (threadIdx.x < lanes) x[threadIdx.x] = __shfl_xor_sync(~0U, x[threadIdx.x], 16);
}

__global__ void approximate(double* x) {
  x[0] = __sinf(x[1]);
}

__global__ void coordinates(double* x) {
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  x[block * blockDim.x * blockDim.y * blockDim.z + thread] =
      ((((blockIdx.z * 10 + blockIdx.y) * 10 + blockIdx.x) * 10 + threadIdx.z) * 10 + threadIdx.y) * 10 +
      threadIdx.x;
}

__global__ void transpose(double* x) {
  __shared__ double tile[12][13];
  double& own = x[(blockIdx.x * 12 + threadIdx.y) * 12 + threadIdx.x];
  tile[threadIdx.y][threadIdx.x] = own;
  __syncthreads();
  own = tile[threadIdx.x][threadIdx.y];
}

/// Moves each block's values along by three places, one at a time.
template <bool SyncsAfterWrite, bool SyncsAfterRead>
__global__ void rotate(double* x) {
  extern __shared__ double ring[];
  __shared__ int turns;
  if (threadIdx.x == 0) turns = 3;
  __syncthreads();
  double& own = x[blockIdx.x * threads + threadIdx.x];
  for (int turn = 0; turn < turns; ++turn) {
    ring[threadIdx.x] = own;
    if (SyncsAfterWrite) __syncthreads();
    own = ring[(threadIdx.x + 1) % threads];
    if (SyncsAfterRead) __syncthreads();
  }
}

/// Every thread reads a value, and then one overwrites it without waiting for the others.
__global__ void overwrite(double* x, int writer) {
  extern __shared__ double ring[];
  x[threadIdx.x] = ring[0];
  if (threadIdx.x == writer) ring[0] = 1;
}

__global__ void write_one_place(double* x) {
  extern __shared__ double ring[];
  ring[0] = x[threadIdx.x];
}

/// Only the first block writes what all of them read.
__global__ void inherit(double* x) {
  __shared__ double kept[threads];
  if (blockIdx.x == 0) kept[threadIdx.x] = 7;
  __syncthreads();
  x[blockIdx.x * threads + threadIdx.x] = kept[threads - 1 - threadIdx.x];
}

__global__ void leave_early(double* x, int staying) {
  if (threadIdx.x >= staying) return;
  __syncthreads();
  x[threadIdx.x] = 7;
}

__global__ void two_barriers(double* x) {
  if (threadIdx.x < 32) {
    x[threadIdx.x] = 7;
    __syncthreads();
  } else {
    __syncthreads();
    x[threadIdx.x] += 1;
  }
}

int main(int, char** arguments) {
  constexpr size_t bytes = size * sizeof(double), ring = threads * sizeof(double);
  double *x = nullptr, *host = nullptr;
  cudaStream_t stream = nullptr, other = nullptr;
  if (const cudaError_t error = cudaMalloc(&x, bytes)) {
    std::puts(cudaGetErrorString(error));
    return 1;
  }
  cudaHostAlloc(&host, bytes, 0);
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  std::iota(host, host + size, 0.0);
  cudaMemcpy(x, host, bytes, cudaMemcpyHostToDevice);

  const std::map<std::string, std::function<void()>> cases{
      {"fill", [&] { fill<<<1, 32, 0, stream>>>(x); }},
      {"gather", [&] { gather<<<1, 32, 0, stream>>>(x, 4); }},
      {"shuffle", [&] { swap_halves<<<1, 32, 0, stream>>>(x, 32); }},
      {"coordinates", [&] { coordinates<<<dim3(2, 3, 4), dim3(5, 4, 3), 0, stream>>>(x); }},
      {"transpose", [&] { transpose<<<10, dim3(12, 12), 0, stream>>>(x); }},
      {"rotate", [&] { rotate<true, true><<<size / threads, threads, ring, stream>>>(x); }},
      {"inherit", [&] { inherit<<<3, threads, 0, stream>>>(x); }},
      {"other-stream", [&] { fill<<<1, 32, 0, other>>>(x); }},
      {"awaited-stream",
       [&] {
         cudaEvent_t filled = nullptr;
         cudaEventCreateWithFlags(&filled, cudaEventDisableTiming);
         fill<<<1, 32, 0, other>>>(x);
         cudaEventRecord(filled, other);
         cudaStreamWaitEvent(stream, filled, 0);
       }},
      {"host-touch", [&] { host[0] = x[0]; }},
      {"past-end", [&] { fill<<<1, 32, 0, stream>>>(x + size - 31); }},
      {"host-pointer", [&] { fill<<<1, 32, 0, stream>>>(host); }},
      {"parted-shuffle", [&] { swap_halves<<<1, 32, 0, stream>>>(x, 16); }},
      {"unknown-instruction", [&] { approximate<<<1, 1, 0, stream>>>(x); }},
      {"empty-grid", [&] { fill<<<0, 32, 0, stream>>>(x); }},
      {"tall-grid", [&] { fill<<<dim3(1, 65536), 32, 0, stream>>>(x); }},
      {"large-block", [&] { fill<<<1, dim3(16, 16, 5), 0, stream>>>(x); }},
      {"too-much-shared", [&] { transpose<<<1, dim3(12, 12), 48 << 10, stream>>>(x); }},
      {"past-static-shared", [&] { transpose<<<1, dim3(13, 12), 0, stream>>>(x); }},
      {"past-dynamic-shared", [&] { rotate<true, true><<<1, threads, ring - 8, stream>>>(x); }},
      {"read-after-write", [&] { rotate<false, true><<<1, threads, ring, stream>>>(x); }},
      {"write-after-read", [&] { rotate<true, false><<<1, threads, ring, stream>>>(x); }},
      {"first-reader-writes", [&] { overwrite<<<1, 32, ring, stream>>>(x, 0); }},
      {"last-reader-writes", [&] { overwrite<<<1, 32, ring, stream>>>(x, 31); }},
      {"write-after-write", [&] { write_one_place<<<1, 2, ring, stream>>>(x); }},
      {"warp-leaves", [&] { leave_early<<<1, threads, 0, stream>>>(x, 64); }},
      {"lane-leaves", [&] { leave_early<<<1, threads, 0, stream>>>(x, threads - 1); }},
      {"two-barriers", [&] { two_barriers<<<1, threads, 0, stream>>>(x); }},
  };
  cases.at(arguments[1])();
  cudaMemcpyAsync(host, x, bytes, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
  const cudaError_t error = cudaGetLastError();
  std::puts(cudaGetErrorString(error));
  for (int i = 0; i < size; ++i) std::printf("%g ", host[i]);
  return error == cudaSuccess ? 0 : 1;
}
