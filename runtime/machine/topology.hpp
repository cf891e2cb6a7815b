#pragma once

#include <hwloc.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace triga::detail {

/// The operating system's numbers of the hardware threads that one worker may run on.
using Slot = std::vector<int>;

/// This node as hwloc sees it.
class Topology {
 public:
  Topology();

  /// The cores that this process is given, neighbours next to each other.
  [[nodiscard]] std::vector<Slot> given_slots() const;
  /// Whether those are all that its launcher has, and so those of the launcher's other processes too.
  [[nodiscard]] bool shares_launcher_binding() const;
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
