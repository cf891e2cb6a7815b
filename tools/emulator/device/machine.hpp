// The emulated GPUs of a process, and what all calls of the CUDA runtime have in common.
#pragma once

#include <cuda_runtime_api.h>

#include <mutex>
#include <set>

#include "tools/emulator/device/counters.hpp"
#include "tools/emulator/device/memory.hpp"
#include "tools/emulator/device/settings.hpp"
#include "tools/emulator/device/streams.hpp"

namespace triga::emulator {

struct Device {
  /// Before CUDA_VISIBLE_DEVICES renumbers it.
  int number;
  std::uint64_t used_bytes = 0;
  bool has_context = false;
  std::set<int> peers;
};

struct HostThread {
  int device = 0;
  bool has_chosen_device = false;
  cudaError_t last_error = cudaSuccess;
};

struct Machine {
  Machine();

  bool has_device(int index) const { return index >= 0 && index < std::ssize(devices); }
  /// Within a major version, any driver will do.
  bool has_fit_driver() const { return settings.driver / 1000 >= CUDART_VERSION / 1000; }
  bool is_full(const Device& device) const;
  std::uint64_t free_bytes(const Device& device) const {
    return is_full(device) ? 0 : settings.device_bytes - device.used_bytes;
  }
  cudaError_t make_context(int index);
  /// Makes the thread's context, as almost any call does, and injects the failure that the settings ask for.
  cudaError_t enter(const std::string& call);
  /// Reports a fault in work that was queued. Every later call then fails.
  void fault(const std::string& what);

  std::mutex mutex;
  const Settings settings;
  std::vector<Device> devices;
  DeviceMemory memory;
  Allocations pinned;
  Streams streams;
  Counters counters;
  std::mt19937 random;
  std::map<std::string, int> calls;
  cudaError_t sticky_error = cudaSuccess;
};

Machine& the_machine();
HostThread& host_thread();

/// Notes an error for cudaGetLastError, and returns it.
cudaError_t noted(cudaError_t error);
/// Reports a call that no correct program makes, and returns the error.
cudaError_t misuse(cudaError_t error, const std::string& what);

/// Runs the body of a call that needs a context. One lock covers all GPUs.
cudaError_t in_context(const char* call, const std::function<cudaError_t(Machine&)>& body);

}  // namespace triga::emulator
