#include "runtime/machine/topology.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>

#include "runtime/error.hpp"
#include "runtime/options.hpp"
#include "runtime/support/plural.hpp"

namespace triga::detail {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)>;

Bitmap empty_bitmap() {
  return {hwloc_bitmap_alloc(), hwloc_bitmap_free};
}

Slot members_of(hwloc_const_bitmap_t set) {
  Slot members;
  for (int index = hwloc_bitmap_first(set); index >= 0; index = hwloc_bitmap_next(set, index)) {
    members.push_back(index);
  }
  return members;
}

/// A small virtual machine is sold by the hardware thread, and its user expects a worker on each.
constexpr std::size_t few_cores = 2;

}  // namespace

Topology::Topology() {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) == 0) topology_.reset(topology);
  if (!topology_ || hwloc_topology_load(topology) != 0) throw Error("hwloc cannot describe this machine");
}

Slot Topology::binding_of(std::optional<pid_t> process) const {
  const Bitmap set = empty_bitmap();
  const hwloc_const_bitmap_t all = hwloc_topology_get_topology_cpuset(topology_.get());
  if (!process || hwloc_get_proc_cpubind(topology_.get(), *process, set.get(), 0) != 0)
    return members_of(all);
  hwloc_bitmap_and(set.get(), set.get(), all);
  return members_of(set.get());
}

std::vector<Slot> Topology::slots_within(const Slot& threads) const {
  const auto slots_of = [&](hwloc_obj_type_t type) {
    std::vector<Slot> slots;
    for (const Slot& part : parts(type)) {
      Slot usable;
      std::ranges::set_intersection(part, threads, std::back_inserter(usable));
      if (!usable.empty()) slots.push_back(std::move(usable));
    }
    return slots;
  };
  auto slots = slots_of(HWLOC_OBJ_CORE);
  if (slots.size() <= few_cores) slots = slots_of(HWLOC_OBJ_PU);
  if (slots.empty()) slots.push_back(members_of(hwloc_topology_get_allowed_cpuset(topology_.get())));
  return slots;
}

std::vector<Slot> Topology::parts(hwloc_obj_type_t type) const {
  std::vector<Slot> found;
  for (hwloc_obj_t part = hwloc_get_obj_by_type(topology_.get(), type, 0); part != nullptr;
       part = part->next_cousin) {
    found.push_back(members_of(part->cpuset));
  }
  return found;
}

void Topology::bind_thread(const std::vector<Slot>& slots) const {
  const Bitmap set = empty_bitmap();
  for (const Slot& slot : slots) {
    for (const int thread : slot) hwloc_bitmap_set(set.get(), static_cast<unsigned>(thread));
  }
  // Where binding is forbidden the run is only slower.
  hwloc_set_cpubind(topology_.get(), set.get(), HWLOC_CPUBIND_THREAD);
}

Slot Topology::thread_binding() const {
  const Bitmap set = empty_bitmap();
  hwloc_get_cpubind(topology_.get(), set.get(), HWLOC_CPUBIND_THREAD);
  return members_of(set.get());
}

int Topology::numa_node_of(const Slot& threads) const {
  for (hwloc_obj_t node = hwloc_get_obj_by_type(topology_.get(), HWLOC_OBJ_NUMANODE, 0); node != nullptr;
       node = node->next_cousin) {
    const auto holds = [&](int thread) {
      return hwloc_bitmap_isset(node->cpuset, static_cast<unsigned>(thread)) != 0;
    };
    if (std::ranges::all_of(threads, holds)) return static_cast<int>(node->logical_index);
  }
  return -1;
}

int Topology::count_cores() const {
  const int cores = hwloc_get_nbobjs_by_type(topology_.get(), HWLOC_OBJ_CORE);
  return cores > 0 ? cores : hwloc_get_nbobjs_by_type(topology_.get(), HWLOC_OBJ_PU);
}

int Topology::count_numa_nodes() const {
  return std::max(1, hwloc_get_nbobjs_by_type(topology_.get(), HWLOC_OBJ_NUMANODE));
}

std::int64_t Topology::memory() const {
  const auto found = static_cast<std::int64_t>(hwloc_get_root_obj(topology_.get())->total_memory);
  return found > 0 ? found : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

std::string Topology::processor_name() const {
  hwloc_obj_t package = hwloc_get_obj_by_type(topology_.get(), HWLOC_OBJ_PACKAGE, 0);
  const char* name = package != nullptr ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr;
  return name != nullptr ? name : "CPU";
}

std::string Topology::describe() const {
  std::string text;
  for (const auto& [type, noun] : {std::pair{HWLOC_OBJ_PACKAGE, "package"},
                                   {HWLOC_OBJ_NUMANODE, "NUMA node"},
                                   {HWLOC_OBJ_CORE, "core"},
                                   {HWLOC_OBJ_PU, "thread"}}) {
    const int count = hwloc_get_nbobjs_by_type(topology_.get(), type);
    text += fmt::format("{}{}", text.empty() ? "" : ", ", counted(count, noun));
  }
  for (const auto type : {HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE}) {
    if (const auto* cache = hwloc_get_obj_by_type(topology_.get(), type, 0)) {
      text += fmt::format(", {} x {} L{}", hwloc_get_nbobjs_by_type(topology_.get(), type),
                          format_bytes(static_cast<std::int64_t>(cache->attr->cache.size)),
                          cache->attr->cache.depth);
    }
  }
  return text;
}

}  // namespace triga::detail
