#pragma once

#include <vector>

#include "runtime/machine/placement.hpp"

namespace triga::detail {

/// Collective. Opens this rank's share of `visible`, and adds it to `placement` with its budgets. A device
/// that is full or admits no further process is left out, with a warning. Throws `InputError` if that leaves
/// no rank any of the devices in `options`.
void take_accelerators(const std::vector<Accelerator>& visible, const RuntimeOptions& options, Ranks& ranks,
                       Placement& placement);

}  // namespace triga::detail
