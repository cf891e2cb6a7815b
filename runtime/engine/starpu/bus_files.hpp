#pragma once

#include <filesystem>
#include <span>

#include "runtime/machine/accelerators.hpp"
#include "runtime/machine/topology.hpp"

namespace triga::detail {

/// Measures the buses of the devices in use, and writes that into `folder` as StarPU would. StarPU itself
/// would allocate on every visible device, abort if one is full or in exclusive use, and time every pair of
/// NUMA nodes.
void write_bus_files(const std::filesystem::path& folder, const Topology& topology, ListedDevices listed,
                     std::span<const Accelerator> used);

}  // namespace triga::detail
