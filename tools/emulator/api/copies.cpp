// The CUDA runtime's copies.

#include <cstring>

#include "tools/emulator/device/machine.hpp"

using namespace triga::emulator;

namespace {

struct Copy {
  void* to;
  const void* from;
  size_t bytes;
  cudaMemcpyKind kind;

  bool is_to_device() const { return kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice; }
  bool is_from_device() const { return kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice; }
  bool crosses_bus() const { return is_to_device() != is_from_device(); }

  void infer_kind(const DeviceMemory& memory) {
    if (kind != cudaMemcpyDefault) return;
    if (memory.contains(to))
      kind = memory.contains(from) ? cudaMemcpyDeviceToDevice : cudaMemcpyHostToDevice;
    else
      kind = memory.contains(from) ? cudaMemcpyDeviceToHost : cudaMemcpyHostToHost;
  }

  bool is_valid(const DeviceMemory& memory) const {
    const auto lies_right = [&](const void* start, bool on_device) {
      return on_device ? memory.allocations().holding(address_of(start), bytes) != nullptr
                       : !memory.contains(start);
    };
    return lies_right(to, is_to_device()) && lies_right(from, is_from_device());
  }

  void carry_out(const DeviceMemory& memory) const {
    std::memmove(memory.reach(to), memory.reach(from), bytes);
  }
};

/// Without a stream it blocks. Such copies are not counted: they are measurements of the bus.
cudaError_t submit_copy(const char* call, Copy copy, cudaStream_t stream) {
  return in_context(call, [&](Machine& machine) {
    copy.infer_kind(machine.memory);
    if (!copy.is_valid(machine.memory) || (stream && !stream->is_alive))
      return misuse(cudaErrorInvalidValue, "a copy's pointers or stream");
    if (!stream) {
      copy.carry_out(machine.memory);
      return cudaSuccess;
    }
    if (copy.crosses_bus()) {
      ++machine.counters.bus_copies;
      machine.counters.bus_bytes += copy.bytes;
    }
    stream->queue.emplace_back([&machine, copy, stream] {
      if (!copy.is_valid(machine.memory)) return machine.fault("memory was freed under a copy");
      if (!machine.settings.only_counts) copy.carry_out(machine.memory);
      constexpr double latency = 1.5e-6, bus_bandwidth = 50e9, device_bandwidth = 1.5e12;
      stream->clock += latency + copy.bytes / (copy.crosses_bus() ? bus_bandwidth : device_bandwidth);
    });
    // Only pinned memory is copied after the call has returned.
    const void* on_host = copy.is_to_device() ? copy.from : copy.to;
    const bool is_pageable = copy.crosses_bus() && !machine.pinned.holding(address_of(on_host), copy.bytes);
    if (is_pageable) machine.counters.pageable_bytes += copy.bytes;
    if (is_pageable || copy.kind == cudaMemcpyHostToHost) stream->finish();
    return cudaSuccess;
  });
}

}  // namespace

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return submit_copy(__func__, {to, from, bytes, kind}, nullptr);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return submit_copy(__func__, {to, from, bytes, kind}, stream);
}

cudaError_t cudaMemcpyPeer(void* to, int, const void* from, int, size_t bytes) {
  return submit_copy(__func__, {to, from, bytes, cudaMemcpyDeviceToDevice}, nullptr);
}

cudaError_t cudaMemcpyPeerAsync(void* to, int, const void* from, int, size_t bytes, cudaStream_t stream) {
  return submit_copy(__func__, {to, from, bytes, cudaMemcpyDeviceToDevice}, stream);
}

// StarPU links these for kinds of data that Triga does not use.

cudaError_t cudaMemcpy2D(void*, size_t, const void*, size_t, size_t, size_t, cudaMemcpyKind) {
  return misuse(cudaErrorNotSupported, __func__);
}

cudaError_t cudaMemcpy2DAsync(void*, size_t, const void*, size_t, size_t, size_t, cudaMemcpyKind,
                              cudaStream_t) {
  return misuse(cudaErrorNotSupported, __func__);
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms*) {
  return misuse(cudaErrorNotSupported, __func__);
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms*, cudaStream_t) {
  return misuse(cudaErrorNotSupported, __func__);
}
