#pragma once

#include <array>
#include <optional>

#include "runtime/kernel/device_kind.hpp"

namespace triga::detail {

/// A device that a model calls slow gets no task, so that model would never be put right. Each kind of device
/// is therefore sent a few tasks of each codelet, as far as the run can afford them.
class Trials {
 public:
  template <class T>
  using ByKind = std::array<T, device_kinds.size()>;

  /// `seconds` are one task's predicted times, and infinite where it cannot run. `wanted` counts down the
  /// trials of its codelet, and `workers` run tasks side by side. Returns the kind to send it to, unless the
  /// scheduler may choose.
  std::optional<DeviceKind> choose(const ByKind<double>& seconds, ByKind<int>& wanted, std::size_t workers);

 private:
  /// What trials may still delay the run by.
  double allowance_seconds_ = 0;
  ByKind<bool> has_been_tried_{};
  std::size_t turn_ = 0;
};

}  // namespace triga::detail
