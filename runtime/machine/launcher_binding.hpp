#pragma once

#include "runtime/comm/job.hpp"
#include "runtime/machine/topology.hpp"

namespace triga::detail {

/// The hardware threads that this process is bound to, and who chose them.
struct LauncherBinding {
  Slot own;
  /// All that the launcher may use on this node.
  Slot launchers;
  /// The user has asked Open MPI for a binding.
  bool is_requested = false;
  /// It is what Open MPI gives a rank unasked, and nothing has changed it since.
  bool looks_default = false;
};

LauncherBinding inspect_binding(const Topology& topology, const Job& job);

}  // namespace triga::detail
