#pragma once

// Gives each TRIGA_KERNEL that follows its CUDA launcher.

#define TRIGA_DEFINE_KERNEL(name, body, ...)                                                                 \
  void name##_on_cuda(const ::triga::Launch& launch, const ::triga::DeviceContext& device) {                 \
    ::triga::detail::CudaLauncher<decltype(&body)>::launch<body, ::triga::Cost{__VA_ARGS__}.blocks_at_once>( \
        launch, device);                                                                                     \
  }

#include <type_traits>

#include "runtime/kernel/language.hpp"
#include "runtime/kernel/unpack.hpp"

namespace triga::detail {

/// A whole number of warps, so that a team is never split.
inline constexpr int threads_per_block = 128;

/// It has no launch bounds: with them ptxas spills a few registers to gain warps, and a block this small
/// fits without them.
template <auto Body, class Item, class... Parameters>
__global__ void run_items(int items, Parameters... arguments) {
  const long long thread = static_cast<long long>(blockIdx.x) * threads_per_block + threadIdx.x;
  if constexpr (std::is_same_v<Item, Team>) {
    const Team team{static_cast<int>(thread / team_lanes), static_cast<int>(thread % team_lanes)};
    if (thread / team_lanes < items) Body(team, arguments...);
  } else {
    if (thread < items) Body(static_cast<int>(thread), arguments...);
  }
}

template <auto Body, int BlocksAtOnce, class... Parameters>
__global__ void __launch_bounds__(BlockSize::most_threads, BlocksAtOnce) run_blocks(Parameters... arguments) {
  extern __shared__ double shared[];
  Body(Block{static_cast<int>(blockIdx.x), static_cast<int>(threadIdx.x), static_cast<int>(blockDim.x),
             shared},
       arguments...);
}

template <class Function>
struct CudaLauncher;

template <class... Parameters>
struct CudaLauncher<void (*)(Block, Parameters...)> {
  template <auto Body, int BlocksAtOnce>
  static void launch(const Launch& launch, const DeviceContext& device) {
    constexpr std::size_t shared_without_asking = 48 << 10;
    constexpr auto kernel = run_blocks<Body, BlocksAtOnce, Parameters...>;
    const std::size_t bytes = launch.block.shared_bytes;
    if (bytes > shared_without_asking)
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(bytes));
    unpack<Parameters...>(launch, [&](Parameters... arguments) {
      kernel<<<launch.items, launch.block.threads, launch.block.shared_bytes,
               static_cast<cudaStream_t>(device.queue)>>>(arguments...);
    });
  }
};

template <class Item, class... Parameters>
struct CudaLauncher<void (*)(Item, Parameters...)> {
  template <auto Body, int /*BlocksAtOnce*/>
  static void launch(const Launch& launch, const DeviceContext& device) {
    const long long threads =
        static_cast<long long>(launch.items) * (std::is_same_v<Item, Team> ? team_lanes : 1);
    const auto blocks = static_cast<unsigned>((threads + threads_per_block - 1) / threads_per_block);
    unpack<Parameters...>(launch, [&](Parameters... arguments) {
      run_items<Body, Item, Parameters...>
          <<<blocks, threads_per_block, 0, static_cast<cudaStream_t>(device.queue)>>>(launch.items,
                                                                                      arguments...);
    });
  }
};

}  // namespace triga::detail
