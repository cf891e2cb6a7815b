#pragma once

// Turns each TRIGA_KERNEL that follows into a codelet. The including file defines `embedded_source`.

#ifdef TRIGA_WITH_CUDA
#define TRIGA_CUDA_ENTRY(name) name##_on_cuda
#else
#define TRIGA_CUDA_ENTRY(name) nullptr
#endif

#define TRIGA_DEFINE_KERNEL(name, body, ...)                                                  \
  void name##_on_cuda(const ::triga::Launch&, const ::triga::DeviceContext&);                 \
  constinit const ::triga::Codelet name##_codelet = ::triga::detail::CpuLoops<body>::codelet( \
      #name, ::triga::Cost{__VA_ARGS__}, TRIGA_CUDA_ENTRY(name), embedded_source, #body);

#include <array>
#include <string_view>
#include <type_traits>
#include <vector>

#include "runtime/kernel/instruction_set.hpp"
#include "runtime/kernel/language.hpp"
#include "runtime/kernel/unpack.hpp"

namespace triga::detail {

/// A parameter's type in OpenCL C. Types that are not listed cannot be used in a kernel.
template <class T>
struct OpenClType;

#define TRIGA_OPENCL_TYPE(Type, spelling)                                    \
  template <>                                                                \
  struct OpenClType<Type> {                                                  \
    static constexpr std::string_view name = spelling;                       \
  };                                                                         \
  template <>                                                                \
  struct OpenClType<Array<const Type, Access::read>> {                       \
    static constexpr std::string_view name = "__global const " spelling "*"; \
  };                                                                         \
  template <Access Mode>                                                     \
  struct OpenClType<Array<Type, Mode>> {                                     \
    static constexpr std::string_view name = "__global " spelling "*";       \
  }
TRIGA_OPENCL_TYPE(double, "double");
TRIGA_OPENCL_TYPE(float, "float");
TRIGA_OPENCL_TYPE(std::int32_t, "int");
TRIGA_OPENCL_TYPE(std::int64_t, "long");
#undef TRIGA_OPENCL_TYPE

template <auto Body>
struct CpuLoops;

/// The loop over a body's items, compiled once per instruction set.
template <class Item, class... Parameters, void (*Body)(Item, Parameters...)>
struct CpuLoops<Body> {
  static constexpr ItemKind item_kind = std::is_same_v<Item, Block>  ? ItemKind::block
                                        : std::is_same_v<Item, Team> ? ItemKind::team
                                                                     : ItemKind::thread;

  [[gnu::always_inline]] static inline void loop(int items, Parameters... arguments) {
    // Items are independent by contract, which frees the vectoriser from proving it.
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (int item = 0; item < items; ++item) Body(Item{item}, arguments...);
  }

  [[gnu::always_inline]] static inline void loop_of_blocks(int items, double* shared,
                                                           Parameters... arguments) {
    for (int item = 0; item < items; ++item) Body(Block{item, 0, 1, shared}, arguments...);
  }

  static void run(const Launch& launch, const DeviceContext& /*device*/) {
    if constexpr (item_kind == ItemKind::block) {
      std::vector<double> shared(launch.block.shared_bytes / sizeof(double) + 1);
      const auto chosen = Multiversioned<loop_of_blocks>::chosen();
      unpack<Parameters...>(
          launch, [&](Parameters... arguments) { chosen(launch.items, shared.data(), arguments...); });
    } else {
      const auto chosen = Multiversioned<loop>::chosen();
      unpack<Parameters...>(launch, [&](Parameters... arguments) { chosen(launch.items, arguments...); });
    }
  }

  static constexpr std::array<std::string_view, sizeof...(Parameters)> types{OpenClType<Parameters>::name...};

  static constexpr Codelet codelet(std::string_view name, Cost cost, Codelet::Function cuda,
                                   std::string_view source, std::string_view function) {
    return {.name = name,
            .cost = cost,
            .cpu = run,
            .cuda = cuda,
            .opencl_body = {source, function, types, item_kind}};
  }
};

}  // namespace triga::detail
