#include "runtime/machine/numa_domains.hpp"

#include <map>

namespace triga::detail {

NumaDomains::NumaDomains(std::span<const Worker> workers, const Topology& topology) {
  constexpr std::size_t bits = 32;
  const auto admit = [](std::vector<std::uint32_t>& mask, std::size_t id) {
    mask[id / bits] |= 1U << id % bits;
  };
  std::vector<std::uint32_t> accelerators(workers.size() / bits + 1);
  std::map<int, std::vector<std::size_t>> by_node;
  for (std::size_t id = 0; id < workers.size(); ++id) {
    if (workers[id].statistics.kind == DeviceKind::cpu) {
      by_node[topology.numa_node_of(workers[id].statistics.threads)].push_back(id);
    } else {
      admit(accelerators, id);
    }
  }
  if (by_node.size() < 2) return;
  for (const auto& [node, ids] : by_node) {
    shares_.insert(shares_.end(), ids.size(), static_cast<int>(masks_.size()));
    masks_.push_back(accelerators);
    for (const std::size_t id : ids) admit(masks_.back(), id);
  }
}

int NumaDomains::domain_of(std::int64_t tile, std::int64_t tiles) const {
  if (shares_.empty() || tiles < std::ssize(masks_)) return any;
  return shares_[static_cast<std::size_t>(tile * std::ssize(shares_) / tiles)];
}

}  // namespace triga::detail
