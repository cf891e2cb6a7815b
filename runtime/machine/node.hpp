#pragma once

#include <vector>
#include "runtime/io/cache_directory.hpp"
#include "runtime/machine/accelerators.hpp"
#include "runtime/machine/placement.hpp"
#include "runtime/machine/topology.hpp"
#include "runtime/support/environment.hpp"

namespace triga::detail {

/// The node that this rank runs on, and its part of it.
struct Node {
  /// Collective. Throws `InputError` if the options ask for what the node does not have.
  Node(const RuntimeOptions& options, const DriverLimits& limits, Ranks& ranks);

  const CacheDirectory cache;
  Environment environment;
  const Topology topology;
  /// All that StarPU will see, whether or not this rank uses them.
  const std::vector<Accelerator> visible_accelerators;
  const Placement placement;
};

}  // namespace triga::detail
