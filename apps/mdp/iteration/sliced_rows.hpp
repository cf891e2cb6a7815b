#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "apps/mdp/model.hpp"
#include "runtime/runtime.hpp"

namespace triga::mdp {

/// Copying rows costs several sweeps, mostly in page faults.
inline constexpr std::int64_t sweeps_before_copying = 24;

/// Longer rows are limited by memory, in any layout; but those of a policy gain from lying together.
bool gains_from_slices(const Tile& tile, bool only_policy);

/// Where each slice of a padded copy begins, and where the last ends.
struct Slices {
  /// Nothing if most of the copy would be padding.
  static std::optional<Slices> of(std::span<const std::int32_t> first_choice,
                                  std::span<const std::int32_t> first_transition, bool only_policy,
                                  bool is_on_gpu);

  [[nodiscard]] std::int64_t rewards() const { return first_reward.back(); }
  [[nodiscard]] std::int64_t entries() const { return first_entry.back(); }
  [[nodiscard]] std::int64_t bytes() const { return entries() * 12 + rewards() * 8; }

  std::vector<std::int32_t> first_reward{0};
  std::vector<std::int32_t> first_entry{0};
};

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
