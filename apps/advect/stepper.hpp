#pragma once

#include <cstdint>
#include <span>

#include "apps/advect/winds.hpp"
#include "codelets/advect/scheme.hpp"
#include "runtime/checkpoint.hpp"

namespace triga::advect {

struct Pace {
  std::int64_t steps = 0;
  std::int64_t substeps = 1;
  /// In substeps.
  std::int32_t steps_per_exchange = 1;
};

/// Collective. Saves or loads each of them under `name` and its number.
template <class Real>
void keep_tracers(CheckpointState& state, const std::string& name, std::span<GridField<Real>> tracers) {
  for (std::size_t tracer = 0; tracer < tracers.size(); ++tracer)
    state.keep(name + " " + std::to_string(tracer), tracers[tracer]);
}

/// Submits the tasks of the time steps.
template <class Real>
class Stepper {
 public:
  /// There is a scheme for each tracer. A `balancer` is told of each exchange, and so is a
  /// `checkpoint`, from which the tracers are loaded if it has found one.
  Stepper(const Problem& problem, Winds<Real>& winds, std::span<GridField<Real>> tracers,
          std::span<const Scheme> schemes, const Pace& pace, Balancer* balancer = nullptr,
          Checkpoint* checkpoint = nullptr);

  /// Collective. Does not wait for the tasks.
  void advance_to(std::int64_t step);
  [[nodiscard]] bool is_past(std::int64_t step) const { return substeps_done_ > step * pace_.substeps; }
  /// Collective. Saves or loads all that the steps change.
  void keep(CheckpointState& state);

 private:
  void advance_tile(std::size_t tracer, std::size_t tile, const typename Winds<Real>::Faces& courant,
                    std::int32_t steps);
  void mix_polar_caps(const GridField<Real>& tracer, std::size_t tile);

  const Problem& problem_;
  Winds<Real>& winds_;
  std::span<GridField<Real>> tracers_;
  std::span<const Scheme> schemes_;
  Pace pace_;
  Balancer* balancer_;
  Checkpoint* checkpoint_;
  const TiledGrid& grid_;
  Progress progress_;
  std::int64_t substeps_done_ = 0;
};

}  // namespace triga::advect
