#pragma once

#include <cstdint>
#include <optional>

#include "apps/mdp/model.hpp"
#include "runtime/runtime.hpp"

namespace triga::mdp {

/// A padded copy of a sparse tile's rows, or of the rows that a policy picks; see
/// codelets/mdp/sliced_sweep.hpp.
struct SlicedRows {
  /// Allocates a copy and takes its bytes from `allowance`, unless they are more or most would be padding.
  static std::optional<SlicedRows> allocate(Runtime& runtime, const Tile& tile, bool only_policy,
                                            std::int64_t& allowance);

  /// Submits the copying, with `rewards` in place of the tile's.
  void pack(Runtime& runtime, const Tile& tile, const Buffer<double>& rewards,
            const Buffer<std::int32_t>& policy) const;

  [[nodiscard]] std::int64_t slices() const { return first_entry.size() - 1; }

  bool only_policy = false;
  std::int32_t states = 0;
  Buffer<std::int32_t> first_reward;
  Buffer<std::int32_t> first_entry;
  Buffer<std::int32_t> successor;
  Buffer<double> probability;
  Buffer<double> reward;
};

}  // namespace triga::mdp
