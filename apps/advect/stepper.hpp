#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "apps/advect/tracer_scheme.hpp"
#include "apps/advect/winds.hpp"
#include "runtime/checkpoint.hpp"
#include "runtime/grid_rounds.hpp"

namespace triga::advect {

struct StepSettings {
  std::int64_t steps = 0;
  /// In substeps.
  std::int32_t steps_per_exchange = 1;
};

/// How far a run has come. Checkpoints store its bytes.
struct Position {
  /// Of each step.
  std::int64_t substeps = 1;
  std::int64_t substeps_done = 0;
  /// The snapshots before this step are in the history as release 0.1 saved them.
  std::int64_t migrated_until = 0;
};

/// The tracers on the grid. Each list has an entry for each, but `backgrounds` is empty without open edges.
template <class Real>
struct Tracers {
  std::vector<GridField<Real>> fields;
  std::vector<GridField<Real>> backgrounds;
  std::vector<TracerScheme> tracer_schemes;
};

/// Collective. Saves or loads each of them under `name` and its number.
template <class Real>
void keep_tracers(CheckpointState& state, const std::string& name, std::span<GridField<Real>> tracers) {
  for (std::size_t tracer = 0; tracer < tracers.size(); ++tracer)
    state.keep(name + " " + std::to_string(tracer), tracers[tracer]);
}

/// Collective. Saves or loads all that the steps change.
template <class Real>
void keep_state(CheckpointState& state, Position& position, Tracers<Real>& tracers) {
  state.keep("position", position);
  keep_tracers<Real>(state, "tracer", tracers.fields);
}

/// Submits the tasks of the time steps.
template <class Real>
class Stepper {
 public:
  /// It moves `position` on. A `balancer` is told of each exchange, and so is a `checkpoint`.
  Stepper(const Problem& problem, Winds<Real>& winds, Tracers<Real>& tracers, Position& position,
          const StepSettings& pace, Balancer* balancer = nullptr, Checkpoint* checkpoint = nullptr);

  /// Collective. Does not wait for the tasks.
  void advance_to(std::int64_t step);
  [[nodiscard]] bool is_past(std::int64_t step) const {
    return position_.substeps_done > step * position_.substeps;
  }

 private:
  void advance_tracer(std::size_t tracer, const typename Winds<Real>::Faces& courant, std::int32_t steps,
                      bool is_last);
  [[nodiscard]] TileTask task_for(std::size_t tracer, std::size_t tile,
                                  const typename Winds<Real>::Faces& courant, std::int32_t steps) const;
  void mix_polar_caps(const GridField<Real>& tracer);

  const Problem& problem_;
  Winds<Real>& winds_;
  Tracers<Real>& tracers_;
  Position& position_;
  StepSettings pace_;
  Balancer* balancer_;
  Checkpoint* checkpoint_;
  const TiledGrid& grid_;
  /// With accelerators, the steps write it, and it then changes places with the tracer.
  std::optional<GridField<Real>> twin_;
  /// For each tracer.
  std::vector<GridRounds<Real>> rounds_;
  Progress progress_;
};

}  // namespace triga::advect
