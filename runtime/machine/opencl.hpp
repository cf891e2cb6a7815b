#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "runtime/codelet.hpp"

namespace triga::detail {

/// Throws `Error` unless `status` is success.
void check_opencl(cl_int status, std::string_view action);

std::string device_text(cl_device_id device, cl_device_info what);
/// For the properties that are 64 bits wide.
std::uint64_t device_number(cl_device_id device, cl_device_info what);
bool is_cpu_device(cl_device_id device);

/// Null if the device is busy.
std::shared_ptr<_cl_context> make_context(cl_device_id device);
/// Null if the driver refuses.
std::shared_ptr<_cl_command_queue> make_queue(cl_context context, cl_device_id device,
                                              cl_command_queue_properties properties = 0);

/// A kernel body compiled for one device. The binary is kept in `cache` for later runs.
class OpenClKernel {
 public:
  OpenClKernel(const Codelet& codelet, cl_context context, cl_device_id device,
               const std::filesystem::path& cache);

  void enqueue(const Launch& launch, cl_command_queue queue);

 private:
  std::unique_ptr<_cl_kernel, decltype(&clReleaseKernel)> kernel_{nullptr, clReleaseKernel};
  bool takes_block_;
  std::size_t threads_per_item_ = 1;
  std::size_t group_size_ = 1;
};

}  // namespace triga::detail
