#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/comm/job.hpp"
#include "runtime/machine/accelerators.hpp"
#include "runtime/machine/address_space.hpp"
#include "runtime/machine/topology.hpp"
#include "runtime/options.hpp"
#include "runtime/ranks.hpp"
#include "runtime/support/index_range.hpp"

namespace triga::detail {

/// This rank's part of its node.
struct Placement {
  std::string host;
  std::vector<Slot> slots;
  /// No other rank has any of `slots`.
  bool owns_slots = true;
  int cpu_workers = 0;
  /// With `memory` cut down to this rank's budget.
  std::vector<Accelerator> accelerators;
  /// Several ranks use each accelerator, or the user has set a budget.
  bool limits_device_memory = false;
  std::int64_t memory = 0;
  /// The budget is not simply most of the machine's memory.
  bool limits_memory = false;
  /// As it was before the workers started.
  std::optional<AddressSpace> address_space;

  /// Among its accelerators.
  [[nodiscard]] bool has(DeviceKind kind) const {
    return std::ranges::count(accelerators, kind, &Accelerator::kind) > 0;
  }
};

/// Collective. Where this rank stands among those that name the same `resource`.
Claim claim(const std::string& resource, Ranks& ranks);

/// Which of `things` go to the claimant at `position`: a run of its own, or one that it shares with
/// neighbours.
IndexRange share_out(int things, int position, int claimants);

/// Collective. Ranks on one node that see the same cores or devices share them out.
Placement place(const RuntimeOptions& options, const Topology& topology,
                const std::vector<Accelerator>& accelerators, int most_cpu_workers, Ranks& ranks);

/// Throws `InputError` with the budget and `need`; or `Error`, if `ulimit` has set the budget.
[[noreturn]] void refuse_budget(const RuntimeOptions& options, const Placement& placement,
                                const std::string& need);

/// A rank that has all of such a node.
Placement place_on(const SimulatedNode& node, const RuntimeOptions& options, const Ranks& ranks);

}  // namespace triga::detail
