// The calls that nvcc generates to register and launch kernels, and the launches of cuBLAS.

#include <cxxabi.h>

#include <cstring>
#include <fstream>
#include <memory>
#include <numeric>
#include <optional>

#include "tools/emulator/api/library_call.hpp"
#include "tools/emulator/device/machine.hpp"
#include "tools/emulator/ptx/fat_binary.hpp"

using namespace triga::emulator;

// CUDA's headers fix this name.
struct CUkern_st {
  const void* fat_binary;
  std::string entry;
  /// Decoded at the first launch.
  std::optional<Kernel> code;
  /// The shared memory that it has asked for, by device.
  std::map<int, std::size_t> shared_limits;

  std::string name() const {
    const std::unique_ptr<char, void (*)(void*)> text(
        abi::__cxa_demangle(entry.c_str(), nullptr, nullptr, nullptr), std::free);
    return text ? text.get() : entry;
  }
};

namespace {

/// By the address of their stubs on the host.
std::map<const void*, CUkern_st>& registered_kernels() {
  static std::map<const void*, CUkern_st> kernels;
  return kernels;
}

/// What stands between <<< and >>>.
thread_local struct {
  dim3 grid, block;
  size_t shared_bytes;
  void* stream;
} configuration;

cudaError_t check_stream(cudaStream_t stream) {
  if (stream && stream->is_alive && stream->device == host_thread().device) return cudaSuccess;
  return misuse(cudaErrorInvalidResourceHandle,
                "a launch on a stream that is null, destroyed or another GPU's");
}

/// CUDA's limits on a launch.
bool is_within_limits(const Kernel& kernel, const Launch& launch, std::size_t asked_bytes) {
  const std::size_t most_shared_bytes = std::max<std::size_t>(48 << 10, asked_bytes);
  const auto& [grid_x, grid_y, grid_z] = launch.grid.sizes;
  const auto& arrays = kernel.static_shared_bytes;
  return launch.grid.count() > 0 && grid_x <= INT32_MAX && grid_y <= UINT16_MAX && grid_z <= UINT16_MAX &&
         launch.block.count() > 0 && launch.block.count() <= kernel.most_threads &&
         launch.block.sizes[2] <= 64 &&
         std::accumulate(arrays.begin(), arrays.end(), launch.dynamic_shared_bytes) <= most_shared_bytes;
}

void run_launch(Machine& machine, const CUkern_st& kernel, const Launch& launch, CUstream_st& stream) {
  if (machine.sticky_error != cudaSuccess) return;
  const std::uint64_t bytes_before = machine.counters.device_bytes;
  try {
    if (!machine.settings.only_counts)
      machine.counters.instructions +=
          run_kernel(*kernel.code, launch, machine.memory.access_for_launch(stream.device, machine.counters));
  } catch (const Fault& fault) {
    machine.fault(kernel.name() + ": " + fault.what());
  }
  constexpr double latency = 2e-6, bandwidth = 3e12;
  stream.clock += latency + (machine.counters.device_bytes - bytes_before) / bandwidth;
}

void run_library_call(Machine& machine, const LibraryCall& call, CUstream_st& stream) {
  std::vector<void*> places;
  for (const auto& [start, bytes] : call.operands) {
    if (!machine.memory.visible(address_of(start), bytes, stream.device))
      return machine.fault(std::string(call.name) + ": an operand is not on the GPU");
    places.push_back(machine.memory.reach(start));
  }
  if (!machine.settings.only_counts) call.work(places);
  constexpr double latency = 4e-6, flops_per_second = 50e12;
  stream.clock += latency + call.flops / flops_per_second;
}

}  // namespace

extern "C" {

/// The program only hands the result back, so the wrapper can be its own handle.
void** __cudaRegisterFatBinary(void* wrapper) {
  return static_cast<void**>(wrapper);
}

void __cudaRegisterFatBinaryEnd(void**) {}

void __cudaUnregisterFatBinary(void**) {}

char __cudaInitModule(void**) {
  return 0;
}

void __cudaRegisterFunction(void** fat_binary, const char* stub, char*, const char* entry, int, void*, void*,
                            void*, void*, int*) {
  const std::scoped_lock lock(the_machine().mutex);
  registered_kernels()[stub] = {fat_binary, entry};
}

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  const std::scoped_lock lock(the_machine().mutex);
  *kernel = &registered_kernels().at(stub);
  return cudaSuccess;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, void* stream) {
  configuration = {grid, block, shared_bytes, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void** stream) {
  *grid = configuration.grid;
  *block = configuration.block;
  *shared_bytes = configuration.shared_bytes;
  *stream = configuration.stream;
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* stub, cudaFuncAttribute attribute, int value) {
  return in_context(__func__, [&](Machine& machine) {
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize ||
        std::size_t(value) > machine.settings.shared_bytes)
      return misuse(cudaErrorInvalidValue,
                    "more shared memory than a block may have, or an unknown attribute");
    registered_kernels().at(stub).shared_limits[host_thread().device] = value;
    return cudaSuccess;
  });
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return in_context(__func__, [&](Machine& machine) {
    if (const cudaError_t error = check_stream(stream)) return error;
    if (!kernel->code && !machine.settings.launched_file.empty())
      std::ofstream(machine.settings.launched_file, std::ios::app) << kernel->entry << '\n';
    try {
      if (!kernel->code) kernel->code = parse_kernel(ptx_of(kernel->fat_binary), kernel->entry);
    } catch (const std::exception& error) {
      return misuse(cudaErrorInvalidPtx, kernel->name() + ": " + error.what());
    }
    Launch launch{.grid = {{grid.x, grid.y, grid.z}},
                  .block = {{block.x, block.y, block.z}},
                  .dynamic_shared_bytes = shared_bytes,
                  .parameters = std::vector<std::byte>(kernel->code->parameter_bytes),
                  .is_backwards = machine.random() % 2 == 0};
    if (!is_within_limits(*kernel->code, launch, kernel->shared_limits[stream->device]))
      return misuse(cudaErrorInvalidConfiguration, kernel->name() + ": a launch beyond CUDA's limits");
    for (const auto& [offset, bytes] : kernel->code->parameters)
      std::memcpy(&launch.parameters[offset], *arguments++, bytes);
    ++machine.counters.launches;
    machine.counters.warps += launch.grid.count() * ((launch.block.count() + warp_size - 1) / warp_size);
    stream->queue.emplace_back(
        [&machine, kernel, launch, stream] { run_launch(machine, *kernel, launch, *stream); });
    return cudaSuccess;
  });
}

}  // extern "C"

cudaError_t triga::emulator::triga_emulator_enqueue(cudaStream_t stream, const LibraryCall& call) {
  return in_context(call.name, [&](Machine& machine) {
    if (const cudaError_t error = check_stream(stream)) return error;
    ++machine.counters.launches;
    stream->queue.emplace_back([&machine, call, stream] { run_library_call(machine, call, *stream); });
    return cudaSuccess;
  });
}
