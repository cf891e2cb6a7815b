#include "runtime/engine/device_choice.hpp"

#include <algorithm>

#include "runtime/engine/starpu/capabilities.hpp"
#include "runtime/machine/accelerators.hpp"

namespace triga {

bool leave_out_opencl_on_cpus(RuntimeOptions& options) {
  const auto names = [&](DeviceKind kind) { return std::ranges::count(options.devices, kind) > 0; };
  if (!names(DeviceKind::cpu) || !names(DeviceKind::opencl)) return false;
  detail::Environment environment;
  // The runtime will give them.
  std::vector<std::string> warnings;
  for (const auto& device : detail::find_accelerators(options.devices, detail::driver_limits(),
                                                      detail::CacheDirectory(), environment, warnings)) {
    if (device.kind == DeviceKind::opencl && !device.is_cpu) return false;
  }
  std::erase(options.devices, DeviceKind::opencl);
  return true;
}

}  // namespace triga
