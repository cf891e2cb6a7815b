#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/machine/worker.hpp"

namespace triga::detail {

/// The CPU workers of this rank, grouped by the NUMA node of the core that each is bound to.
class NumaDomains {
 public:
  static constexpr int any = -1;

  NumaDomains(std::span<const Worker> workers, const Topology& topology);

  /// Splits a row of tiles into ranges, in proportion to the workers. Gives `any` if there is one domain, or
  /// if there are fewer tiles than domains.
  [[nodiscard]] int domain_of(std::int64_t tile, std::int64_t tiles) const;
  /// A bit for each of the domain's workers and for every accelerator, as StarPU takes them.
  [[nodiscard]] std::span<std::uint32_t> workers_of(int domain) { return masks_.at(domain); }

 private:
  std::vector<std::vector<std::uint32_t>> masks_;
  /// The domain of each CPU worker, in ascending order.
  std::vector<int> shares_;
};

}  // namespace triga::detail
