#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "apps/mdp/iteration/diamonds.hpp"
#include "apps/mdp/iteration/pinned_tile.hpp"
#include "runtime/gathered_vector.hpp"
#include "runtime/vectors/phases.hpp"

namespace triga::mdp {

/// The sweeps of a sparse model on cores alone. Rows and vectors stay at their addresses, so a task needs one
/// handle, and on one rank it takes as many sweeps as `Diamonds` finds room for.
class InPlaceSweeps {
 public:
  /// Collective. Whether every rank has only cores, and ample memory for its rows.
  static bool suit(Runtime& runtime, const Model& model);

  /// Collective. Waits for every task. `rewards` stand for the tiles' own, and padded copies may take
  /// `allowance` bytes.
  InPlaceSweeps(Runtime& runtime, const Model& model, const std::vector<Buffer<double>>& rewards,
                const GatherPlan& plan, double discount, std::int64_t allowance);

  /// As in `Bellman`.
  void sweep(const Sweeps& sweeps, GatheredVector& x, GatheredVector& y, const Policy& policy, double bonus,
             bool may_copy);
  void follow(const TiledVector<double>& y, const Policy& policy, GatheredVector& x, Step step, double bonus,
              bool may_copy);
  [[nodiscard]] std::optional<Change> measured_change() const;
  [[nodiscard]] std::int64_t sweeps_at_once(double seconds) const;

  /// Runs a kernel of one entry and one number on all entries.
  template <Access Mode>
  void apply(const Kernel<Array<double, Mode>, double>& kernel, GatheredVector& vector, double number) {
    const Buffer<double>& share = vector.share_to_write();
    phases_->submit(
        {share.storage().get()}, 1, diamonds_.bands(),
        [&](std::int64_t /*round*/, std::int64_t band) {
          return Phases::Task{kernel.codelet, 8 * static_cast<double>(diamonds_.band(band).size())};
        },
        [this, kernel, values = address_of(share), number](std::int64_t /*round*/, std::int64_t band,
                                                           double*) {
          run_here(kernel.over(diamonds_.band(band).size()), values + diamonds_.band(band).begin, number);
        });
  }

 private:
  /// The memory of all tiles' copies of one kind.
  struct Copies {
    std::optional<HostView<std::int32_t, Access::write>> successors;
    std::optional<HostView<double, Access::write>> numbers;
    bool are_placed = false;
    bool are_current = false;
  };

  [[nodiscard]] std::size_t tile_of(std::int64_t state) const;
  [[nodiscard]] std::int64_t bytes_before(std::int64_t state) const;
  [[nodiscard]] std::vector<std::int64_t> cut_bands(bool are_whole_slices) const;
  void place_copies(Copies& copies, bool only_policy);
  /// Brings the copies up to date, if they may be used.
  PinnedTile::Pass prepare(bool only_policy, const Policy& policy, double bonus, bool may_copy);
  [[nodiscard]] Phases::Task describe(const PinnedTile::Pass& pass, std::size_t tile, double bytes) const;
  void sweep_states(const PinnedTile::Pass& pass, IndexRange states, double* y) const;

  Runtime& runtime_;
  double discount_;
  std::int64_t allowance_;
  std::int64_t states_;
  double choices_per_state_;
  std::deque<PinnedTile> tiles_;
  /// Of each tile: where its states end, and the bytes of all before it. The last is the total.
  std::vector<std::int64_t> ends_;
  std::vector<std::int64_t> first_byte_{0};
  Diamonds diamonds_;
  /// Of each band: its first tile, and the bytes of an average state.
  std::vector<std::pair<std::size_t, double>> bands_;
  std::array<Copies, 2> copies_;
  /// Of each band's tasks in the last sweep.
  Buffer<Change> changes_;
  bool has_measured_ = false;
  /// Last, so that its tasks end before the rest goes.
  std::unique_ptr<Phases> phases_;
};

}  // namespace triga::mdp
