// The CUDA runtime's calls for devices and errors.

#include <utility>

#include "tools/emulator/device/machine.hpp"

using namespace triga::emulator;

cudaError_t cudaGetLastError() {
  return std::exchange(host_thread().last_error, cudaSuccess);
}

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaSuccess:
      return "no error";
    case cudaErrorMemoryAllocation:
      return "out of memory";
    case cudaErrorNoDevice:
      return "no CUDA-capable device is detected";
    case cudaErrorInsufficientDriver:
      return "CUDA driver version is insufficient for CUDA runtime version";
    case cudaErrorInvalidDevice:
      return "invalid device ordinal";
    case cudaErrorDevicesUnavailable:
      return "CUDA-capable device(s) is/are busy or unavailable";
    case cudaErrorIllegalAddress:
      return "an illegal memory access was encountered";
    default:
      return "the emulator refused the call";
  }
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = the_machine().settings.driver;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  // As in CUDA, no driver at all gives the same error.
  if (!the_machine().has_fit_driver()) return noted(cudaErrorInsufficientDriver);
  *count = int(the_machine().devices.size());
  return noted(*count > 0 ? cudaSuccess : cudaErrorNoDevice);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int index) {
  const Machine& machine = the_machine();
  if (!machine.has_device(index)) return noted(cudaErrorInvalidDevice);
  *properties = {"Emulated GPU"};
  properties->totalGlobalMem = machine.settings.device_bytes;
  properties->major = 9;
  properties->pciBusID = 16 + machine.devices[index].number;
  properties->uuid.bytes[0] = char(properties->pciBusID);
  properties->concurrentKernels = properties->unifiedAddressing = 1;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int index) {
  const Machine& machine = the_machine();
  if (!machine.has_device(index)) return noted(cudaErrorInvalidDevice);
  if (attribute == cudaDevAttrMaxSharedMemoryPerBlockOptin)
    *value = int(machine.settings.shared_bytes);
  else if (attribute == cudaDevAttrMultiProcessorCount)
    *value = machine.settings.multiprocessors;
  else
    return misuse(cudaErrorInvalidValue, "an attribute that the emulator does not know");
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* index) {
  *index = host_thread().device;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int index) {
  Machine& machine = the_machine();
  const std::scoped_lock lock(machine.mutex);
  if (machine.has_device(index)) {
    host_thread().device = index;
    host_thread().has_chosen_device = true;
  }
  return noted(machine.make_context(index));
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  *can = device != peer;
  return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned) {
  return in_context(__func__, [&](Machine& machine) {
    if (const cudaError_t error = machine.make_context(peer)) return error;
    const bool is_new = machine.devices[host_thread().device].peers.insert(peer).second;
    return is_new ? cudaSuccess : cudaErrorPeerAccessAlreadyEnabled;
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return in_context(__func__, [&](Machine& machine) {
    return machine.devices[host_thread().device].peers.erase(peer) > 0 ? cudaSuccess
                                                                       : cudaErrorPeerAccessNotEnabled;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return in_context(__func__, [](Machine& machine) {
    machine.streams.finish(host_thread().device);
    return machine.sticky_error;
  });
}
