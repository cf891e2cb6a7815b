#pragma once

#include <hwloc.h>
#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace triga::detail {

/// The operating system's numbers of the hardware threads that one worker may run on, in ascending order.
using Slot = std::vector<int>;

/// This node as hwloc sees it.
class Topology {
 public:
  Topology();

  /// The hardware threads that a process may run on; or all, if that cannot be found out.
  [[nodiscard]] Slot binding_of(std::optional<pid_t> process) const;
  /// The cores of these hardware threads, neighbours next to each other.
  [[nodiscard]] std::vector<Slot> slots_within(const Slot& threads) const;
  /// The hardware threads of each core, package or the like.
  [[nodiscard]] std::vector<Slot> parts(hwloc_obj_type_t type) const;
  /// Restricts the calling thread, and the threads that it starts from now on.
  void bind_thread(const std::vector<Slot>& slots) const;
  /// What `bind_thread` would have to be given to undo itself.
  [[nodiscard]] Slot thread_binding() const;

  /// The NUMA node that holds all of these hardware threads, or -1.
  [[nodiscard]] int numa_node_of(const Slot& threads) const;

  /// Of the whole node. Where the system reports no cores, each hardware thread is one.
  [[nodiscard]] int count_cores() const;
  [[nodiscard]] int count_numa_nodes() const;
  [[nodiscard]] std::int64_t memory() const;
  [[nodiscard]] std::string processor_name() const;
  /// Such as "1 package, 1 NUMA node, 8 cores, 16 threads, 8 x 1.0 MiB L2, 1 x 32.0 MiB L3".
  [[nodiscard]] std::string describe() const;

 private:
  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> topology_{nullptr, hwloc_topology_destroy};
};

}  // namespace triga::detail
