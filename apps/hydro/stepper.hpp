#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "apps/hydro/mesh.hpp"
#include "apps/hydro/survey.hpp"
#include "codelets/hydro/cycle.hpp"
#include "runtime/grid_rounds.hpp"

namespace triga::hydro {

/// With the state's field and `Stepper::distorted`, all that a run needs to go on with the same bits.
struct Clock {
  double time = 0;
  std::int64_t cycle = 0;
  /// For the coming cycle and the one after it, before they are shortened to meet an output time.
  double step = 0;
  double next_step = 0;
  double longest_step = 0;
};

/// Runs cycles. A cycle's step is chosen from the cycle two before it, so the next one is already submitted
/// while the ranks agree on this one's limit, and no worker waits for that. A cycle that proves too long is
/// taken again from the state before it, which is why there are three states.
class Stepper {
 public:
  static constexpr int state_count = 3;

  /// Collective. Without a clock it starts at time 0, and finds the first step. `state` has its halos filled.
  /// `energy` is the problem's total.
  Stepper(Mesh& mesh, GridField<double> state, double energy, std::int64_t last_cycle,
          std::optional<Clock> clock = {}, const Box& distorted = {});

  [[nodiscard]] const Clock& clock() const { return clock_; }
  /// At the time of `clock()`, with its halos filled.
  [[nodiscard]] const GridField<double>& state() const { return states_[clock_.cycle % state_count]; }
  [[nodiscard]] GridField<double>& state() { return states_[clock_.cycle % state_count]; }
  [[nodiscard]] bool is_finished() const { return is_last(clock_); }
  [[nodiscard]] std::int64_t repeated_cycles() const { return repeated_cycles_; }
  /// Holds every zone that has been found distorted. On a Lagrangian mesh, only shear counts.
  [[nodiscard]] const Box& distorted() const { return distorted_; }
  /// The nodes that the remap may move.
  [[nodiscard]] Box relaxed() const;

  /// Collective. Completes one cycle. If no step is short enough, or a folded zone has all but stopped the
  /// run, it returns the zone to blame, in the problem's axes, and the state stays as it is. When
  /// an automatic mesh first relaxes, it gets a new grid.
  std::optional<Index3> advance();
  /// Collective. Submits cycles to a dry run, and waits where `advance` would.
  void rehearse(std::int64_t cycles);
  /// Collective. After the grid has been cut again, the cycle that was under way is taken afresh.
  void follow_grid();

 private:
  [[nodiscard]] bool is_last(const Clock& clock) const;
  [[nodiscard]] double next_stop(const Clock& clock) const;
  [[nodiscard]] double step_from(const Clock& clock) const;
  [[nodiscard]] bool is_stalled_by(const Index3& zone) const;
  [[nodiscard]] Clock after(const Clock& clock) const;
  [[nodiscard]] Inspection inspection_in(std::int64_t cycle) const;
  void keep_states(GridField<double> state);
  void note_distorted(const Box& zones);
  void submit(const Clock& clock);
  [[nodiscard]] Limit collect(std::int64_t cycle) const;

  Mesh& mesh_;
  double overdraft_;
  std::int64_t last_cycle_;
  Clock clock_;
  Box distorted_;
  std::vector<GridField<double>> states_;
  /// The cycle whose first state has its borders posted, and so its halos yet to be filled.
  std::optional<std::int64_t> posted_cycle_;
  /// Of even and of odd cycles.
  std::vector<Survey> surveys_;
  /// Destroying it waits for its tasks, which may be writing the surveys.
  std::optional<GridRounds<double>> rounds_;
  bool is_submitted_ = false;
  std::int64_t repeated_cycles_ = 0;
};

}  // namespace triga::hydro
