#pragma once

#include <vector>

#include "runtime/machine/accelerators.hpp"

namespace triga::detail {

/// Whether `start_as_guest` has been called.
bool is_guest();

/// StarPU and the drivers list their devices once for a process, so a guest hides none that a later runtime
/// may want. These are the ones of `visible` that `wanted` admits.
std::vector<Accelerator> admitted_accelerators(std::vector<Accelerator> visible,
                                               const std::vector<DeviceKind>& wanted);

}  // namespace triga::detail
