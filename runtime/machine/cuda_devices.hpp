#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runtime/machine/accelerators.hpp"

namespace triga::detail {

struct CudaSurvey {
  std::vector<Accelerator> devices;
  /// Why there are none, or why some are left out.
  std::string obstacle = "no device is visible";
  /// The driver is installed and does not work, which a user who asked for no GPU also wants to know.
  bool blames_driver = false;
};

CudaSurvey find_cuda_devices(int most);

/// All that are visible, whether or not they can be used.
int count_cuda_devices();

/// Runs `work` on a thread whose current GPU is `index`, and waits. Returns false if the GPU cannot be
/// opened. Any other thread would open GPU 0, which may be another process's, or lose the current GPU that it
/// has.
bool on_cuda_device(int index, const std::function<void()>& work);

/// 0 if the GPU admits no further process.
std::int64_t free_cuda_memory(int index);

}  // namespace triga::detail
