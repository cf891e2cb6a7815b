#pragma once

// Gives each TRIGA_KERNEL that follows its CUDA launcher.

#define TRIGA_DEFINE_KERNEL(name, body, ...)                                                 \
  void name##_on_cuda(const ::triga::Launch& launch, const ::triga::DeviceContext& device) { \
    ::triga::detail::CudaLauncher<decltype(&body)>::launch<body>(launch, device);            \
  }

#include <type_traits>

#include "runtime/kernel/language.hpp"
#include "runtime/kernel/unpack.hpp"

namespace triga::detail {

/// A whole number of warps, so that a team is never split.
inline constexpr int threads_per_block = 128;

template <auto Body, class Item, class... Parameters>
__global__ void __launch_bounds__(threads_per_block) run_items(int items, Parameters... arguments) {
  const long long thread = static_cast<long long>(blockIdx.x) * threads_per_block + threadIdx.x;
  if constexpr (std::is_same_v<Item, Team>) {
    const Team team{static_cast<int>(thread / team_lanes), static_cast<int>(thread % team_lanes)};
    if (thread / team_lanes < items) Body(team, arguments...);
  } else {
    if (thread < items) Body(static_cast<int>(thread), arguments...);
  }
}

template <class Function>
struct CudaLauncher;

template <class Item, class... Parameters>
struct CudaLauncher<void (*)(Item, Parameters...)> {
  template <auto Body>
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
