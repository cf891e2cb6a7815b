#pragma once

// The functions of the codelets in cycle.hpp.

#include "runtime/codelet.hpp"

namespace triga::hydro {

void lagrange_on_core(const Launch& launch, const DeviceContext& device);
void remap_on_core(const Launch& launch, const DeviceContext& device);
void lagrange_on_accelerator(const Launch& launch, const DeviceContext& device);
void remap_on_accelerator(const Launch& launch, const DeviceContext& device);

}  // namespace triga::hydro
