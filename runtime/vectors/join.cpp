#include "runtime/vectors/join.hpp"

#ifdef TRIGA_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

#include <cstring>

#include "runtime/machine/opencl.hpp"

namespace triga::detail {
namespace {

template <class Copy>
void for_each_part(const Launch& launch, Copy copy) {
  std::size_t offset = 0;
  for (const Argument& part : launch.arguments.subspan(1)) {
    copy(launch.arguments[0], offset, part);
    offset += part.bytes;
  }
}

void join_on_cpu(const Launch& launch, const DeviceContext& /*device*/) {
  for_each_part(launch, [](const Argument& whole, std::size_t offset, const Argument& part) {
    std::byte* place = whole.as<std::byte*>() + offset;
    if (place != part.as<std::byte*>()) std::memcpy(place, part.as<std::byte*>(), part.bytes);
  });
}

#ifdef TRIGA_WITH_CUDA
void join_on_cuda(const Launch& launch, const DeviceContext& device) {
  for_each_part(launch, [&](const Argument& whole, std::size_t offset, const Argument& part) {
    // On a full GPU, either may lie in main memory.
    cudaMemcpyAsync(whole.as<std::byte*>() + offset, part.as<std::byte*>(), part.bytes, cudaMemcpyDefault,
                    static_cast<cudaStream_t>(device.queue));
  });
}
#else
constexpr Codelet::Function join_on_cuda = nullptr;
#endif

void join_on_opencl(const Launch& launch, const DeviceContext& device) {
  for_each_part(launch, [&](const Argument& whole, std::size_t offset, const Argument& part) {
    check_opencl(clEnqueueCopyBuffer(static_cast<cl_command_queue>(device.queue), part.as<cl_mem>(),
                                     whole.as<cl_mem>(), 0, offset, part.bytes, 0, nullptr, nullptr),
                 "copy a buffer");
  });
}

}  // namespace

constinit const Codelet gather_join{
    .name = "gather_join", .cpu = join_on_cpu, .cuda = join_on_cuda, .opencl = join_on_opencl};

void submit_join(Runtime& runtime, const Buffer<double>& whole, std::span<const Buffer<double>> parts) {
  std::vector<Operand> operands{Operand(write(whole))};
  for (const auto& part : parts) operands.emplace_back(read(part));
  runtime.submit(gather_join, whole.size(), operands);
}

}  // namespace triga::detail

triga::Buffer<double> triga::joined(Runtime& runtime, std::span<const Buffer<double>> parts) {
  if (parts.size() == 1) return parts[0];
  std::int64_t size = 0;
  for (const auto& part : parts) size += part.size();
  Buffer<double> whole = runtime.allocate<double>(size);
  detail::submit_join(runtime, whole, parts);
  return whole;
}
