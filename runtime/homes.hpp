#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/runtime.hpp"

namespace triga {
namespace detail {
class AffinityPlan;
}

/// Where a row of tiles that are used round after round should stay: on which accelerator, or on the
/// cores of which NUMA node. A task runs at the home of the first of its buffers that has one. See
/// docs/balancing.md.
class Homes {
 public:
  Homes() = default;
  /// `tile_bytes` are those of all the buffers that belong to one tile.
  Homes(Runtime& runtime, std::int64_t tiles, double tile_bytes);
  /// For tiles whose work differs as their bytes do.
  Homes(Runtime& runtime, std::vector<double> tile_bytes);

  /// Tells of the task that will take most of the time, with its items on each tile. The tiles then start at
  /// the homes that they will keep.
  void foresee(Runtime& runtime, const Codelet& codelet, std::span<const double> items) const;

  template <class T>
  void settle(const Buffer<T>& buffer, std::int64_t tile) const {
    if (buffer.storage()) settle(*buffer.storage(), tile);
  }

 private:
  void settle(detail::Storage& storage, std::int64_t tile) const;

  std::int64_t tiles_ = 0;
  std::shared_ptr<detail::AffinityPlan> plan_;
};

}  // namespace triga
