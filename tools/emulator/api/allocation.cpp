// The CUDA runtime's calls for device memory and pinned memory.

#include <sys/mman.h>

#include <cstring>

#include "tools/emulator/device/machine.hpp"

using namespace triga::emulator;

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return in_context(__func__, [&](Machine& machine) {
    *total = machine.settings.device_bytes;
    *free = machine.free_bytes(machine.devices[host_thread().device]);
    return cudaSuccess;
  });
}

cudaError_t cudaMalloc(void** start, size_t bytes) {
  return in_context(__func__, [&](Machine& machine) {
    Device& device = machine.devices[host_thread().device];
    if (bytes > machine.free_bytes(device)) return cudaErrorMemoryAllocation;
    *start = machine.memory.allocate(bytes, host_thread().device);
    if (!*start) return cudaErrorMemoryAllocation;
    device.used_bytes += bytes;
    // Fresh memory reads as NaN or -1.
    if (!machine.settings.only_counts) std::memset(machine.memory.reach(*start), 0xff, bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaFree(void* start) {
  return in_context(__func__, [&](Machine& machine) {
    if (!start) return cudaSuccess;
    const Allocation* allocation = machine.memory.allocations().starting_at(start);
    if (!allocation) return misuse(cudaErrorInvalidValue, "cudaFree of no allocation");
    machine.streams.finish(allocation->device);
    machine.devices[allocation->device].used_bytes -= allocation->bytes;
    machine.memory.release(start);
    return cudaSuccess;
  });
}

cudaError_t cudaMemset(void* start, int value, size_t bytes) {
  return in_context(__func__, [&](Machine& machine) {
    if (!machine.memory.allocations().holding(address_of(start), bytes))
      return misuse(cudaErrorInvalidValue, "cudaMemset outside every allocation");
    std::memset(machine.memory.reach(start), value, bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaHostRegister(void* start, size_t bytes, unsigned) {
  return in_context(__func__, [&](Machine& machine) {
    if (machine.pinned.holding(address_of(start), 1) ||
        machine.pinned.holding(address_of(start) + bytes - 1, 1))
      return misuse(cudaErrorHostMemoryAlreadyRegistered, "memory that is pinned already");
    machine.pinned.add({address_of(start), bytes});
    return cudaSuccess;
  });
}

cudaError_t cudaHostUnregister(void* start) {
  return in_context(__func__, [&](Machine& machine) {
    if (!machine.pinned.starting_at(start)) return cudaErrorHostMemoryNotRegistered;
    machine.streams.finish_all();
    machine.pinned.remove(start);
    return cudaSuccess;
  });
}

cudaError_t cudaHostAlloc(void** start, size_t bytes, unsigned flags) {
  return in_context(__func__, [&](Machine& machine) {
    void* mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return cudaErrorMemoryAllocation;
    *start = mapped;
    machine.pinned.add({address_of(mapped), bytes});
    if ((flags & cudaHostAllocMapped) != 0) machine.memory.mapped().add({address_of(mapped), bytes});
    return cudaSuccess;
  });
}

cudaError_t cudaFreeHost(void* start) {
  return in_context(__func__, [&](Machine& machine) {
    const Allocation* allocation = machine.pinned.starting_at(start);
    if (!allocation) return misuse(cudaErrorInvalidValue, "cudaFreeHost of no pinned allocation");
    machine.streams.finish_all();
    munmap(start, allocation->bytes);
    machine.memory.mapped().remove(start);
    machine.pinned.remove(start);
    return cudaSuccess;
  });
}

// StarPU links these for kinds of data that Triga does not use.

cudaError_t cudaHostGetDevicePointer(void**, void*, unsigned) {
  return misuse(cudaErrorNotSupported, __func__);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes*, const void*) {
  return misuse(cudaErrorNotSupported, __func__);
}
