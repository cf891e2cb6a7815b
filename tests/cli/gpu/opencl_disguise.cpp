// Preloaded, this makes PoCL's device seem a GPU. It sits on the bus that DISGUISE_BUS names, if any, and is
// in another process's exclusive use if DISGUISE_BUSY is set.

#include <CL/cl.h>
#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <cstring>

namespace {

template <class Value>
cl_int answer(const Value& value, size_t room, void* into, size_t* size) {
  if (size != nullptr) *size = sizeof value;
  if (into == nullptr) return CL_SUCCESS;
  if (room < sizeof value) return CL_INVALID_VALUE;
  std::memcpy(into, &value, sizeof value);
  return CL_SUCCESS;
}

template <class Function>
Function* original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

#pragma GCC visibility push(default)
// NOLINTBEGIN(concurrency-mt-unsafe,readability-inconsistent-declaration-parameter-name)

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* into, size_t* size) {
  constexpr cl_device_info pci_bus_info = 0x410F;
  const char* bus = std::getenv("DISGUISE_BUS");
  if (what == CL_DEVICE_TYPE) return answer(cl_device_type{CL_DEVICE_TYPE_GPU}, room, into, size);
  if (what == CL_DEVICE_GLOBAL_MEM_SIZE) return answer(cl_ulong{1000} << 20, room, into, size);
  if (what == CL_DEVICE_EXTENSIONS) return answer("cl_khr_fp64 cl_khr_pci_bus_info", room, into, size);
  if (what == pci_bus_info && bus != nullptr)
    return answer(std::array<cl_uint, 4>{0, static_cast<cl_uint>(bus[0]), 0, 0}, room, into, size);
  return original<decltype(clGetDeviceInfo)>(__func__)(device, what, room, into, size);
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices,
                           void(CL_CALLBACK* notify)(const char*, const void*, size_t, void*), void* argument,
                           cl_int* status) {
  if (std::getenv("DISGUISE_BUSY") == nullptr)
    return original<decltype(clCreateContext)>(__func__)(properties, count, devices, notify, argument,
                                                         status);
  if (status != nullptr) *status = CL_DEVICE_NOT_AVAILABLE;
  return nullptr;
}

// NOLINTEND(concurrency-mt-unsafe,readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop
