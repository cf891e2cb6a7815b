#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "apps/mdp/iteration/sliced_rows.hpp"
#include "apps/mdp/iteration/sweeps.hpp"

namespace triga::mdp {

/// A sparse tile that is held in main memory, so that any task can sweep any run of its slices. States count
/// from the start of the rank's share.
class PinnedTile {
 public:
  /// One sweep. `x` is the gathered vector, and `policy` is the share's.
  struct Pass {
    const double* x = nullptr;
    std::int32_t* policy = nullptr;
    bool only_policy = false;
    bool uses_copy = false;
    double discount = 0;
    double bonus = 0;
    Step step;
  };

  /// A padded copy of all rows, or of a policy's.
  struct Copy {
    /// Nothing if it would not pay.
    std::optional<Slices> slices;
    /// Null until it has been given memory. The rewards follow the probabilities.
    std::int32_t* successor = nullptr;
    double* probability = nullptr;
  };

  /// Its own entries of a gathered vector begin at `position`.
  PinnedTile(const Tile& tile, const Buffer<double>& reward, IndexRange states, std::int32_t position);

  /// Finds the shapes of the copies.
  void plan_copies();
  /// Finds `reach`, but gives up beyond `limit`.
  void measure_reach(std::int64_t limit);

  [[nodiscard]] IndexRange states() const { return states_; }
  [[nodiscard]] std::int32_t position() const { return position_; }
  /// The furthest that a successor's slice lies from its state's, in states.
  [[nodiscard]] std::int64_t reach() const { return reach_; }
  /// What a backup of the states before `state` reads and writes.
  [[nodiscard]] std::int64_t bytes_before(std::int64_t state) const;
  Copy& copy(bool only_policy) { return copies_.at(only_policy ? 1 : 0); }
  [[nodiscard]] const Copy& copy(bool only_policy) const { return copies_.at(only_policy ? 1 : 0); }

  /// Fills the copy, if it has memory.
  void pack(bool only_policy, const std::int32_t* policy) const;
  /// `part` begins with a slice, and `y` points to its first value.
  void sweep(const Pass& pass, IndexRange part, double* y) const;

 private:
  void sweep_copy(const Pass& pass, const Slices& slices, std::int32_t first, std::int32_t count,
                  double* y) const;

  HostView<std::int32_t, Access::read> first_choice_;
  HostView<std::int32_t, Access::read> first_transition_;
  HostView<std::int32_t, Access::read> successor_;
  HostView<double, Access::read> probability_;
  HostView<double, Access::read> reward_;
  IndexRange states_;
  std::int32_t position_;
  bool has_short_rows_;
  std::int64_t reach_ = 0;
  std::array<Copy, 2> copies_;
};

}  // namespace triga::mdp
