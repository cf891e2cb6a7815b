#include "apps/advect/stepper.hpp"

#include <algorithm>
#include <limits>

#include "codelets/advect/step.hpp"
#include "codelets/advect/upkeep.hpp"

namespace triga::advect {

template <class Real>
Stepper<Real>::Stepper(const Problem& problem, Winds<Real>& winds, std::span<GridField<Real>> tracers,
                       std::span<const Scheme> schemes, const Pace& pace, Balancer* balancer,
                       Checkpoint* checkpoint)
    : problem_(problem),
      winds_(winds),
      tracers_(tracers),
      schemes_(schemes),
      pace_(pace),
      balancer_(balancer),
      checkpoint_(checkpoint),
      grid_(tracers.front().grid()),
      progress_(grid_.runtime().progress("advect")) {
  if (checkpoint_ != nullptr) checkpoint_->load([this](CheckpointState& state) { keep(state); });
}

template <class Real>
void Stepper<Real>::keep(CheckpointState& state) {
  state.keep("substeps", substeps_done_);
  keep_tracers(state, "tracer", tracers_);
}

template <class Real>
void Stepper<Real>::advance_to(std::int64_t step) {
  const auto in_steps = [&](double substeps) { return substeps / static_cast<double>(pace_.substeps); };
  for (const std::int64_t goal = step * pace_.substeps; substeps_done_ < goal;) {
    const auto steps =
        static_cast<std::int32_t>(std::min<std::int64_t>(pace_.steps_per_exchange, goal - substeps_done_));
    // Second order in time needs the wind at the middle of the step.
    const auto& courant = winds_.at(in_steps(static_cast<double>(substeps_done_) + 0.5));
    for (std::size_t tracer = 0; tracer < tracers_.size(); ++tracer) {
      tracers_[tracer].exchange_halos();
      for (std::size_t tile = 0; tile < grid_.tiles().size(); ++tile) {
        advance_tile(tracer, tile, courant, steps);
        mix_polar_caps(tracers_[tracer], tile);
      }
    }
    substeps_done_ += steps;
    if (checkpoint_ != nullptr)
      checkpoint_->offer(divide_up(substeps_done_, pace_.substeps),
                         [this](CheckpointState& state) { keep(state); });
    if (balancer_ != nullptr)
      balancer_->end_round(static_cast<double>(pace_.steps * pace_.substeps - substeps_done_) /
                           pace_.steps_per_exchange);
    progress_.update(in_steps(static_cast<double>(substeps_done_)) / static_cast<double>(pace_.steps));
  }
}

template <class Real>
void Stepper<Real>::advance_tile(std::size_t tracer, std::size_t tile,
                                 const typename Winds<Real>::Faces& courant, std::int32_t steps) {
  const GridTile& place = grid_.tiles()[tile];
  TileSteps work{.scheme = schemes_[tracer],
                 .dimensions = problem_.dimensions,
                 .steps = steps,
                 .halo = grid_.halo(),
                 .has_g_factor = winds_.g_factor() != nullptr,
                 .shape = place.cells.shape(),
                 .inside = place.padded};
  for (int axis = 0; axis < 3; ++axis) {
    if (problem_.boundaries[axis] != Boundary::periodic)
      work.inside[axis] = overlap(place.padded, Box::of(problem_.shape))[axis];
    work.inside = shifted(work.inside, axis, -place.cells[axis].begin);
  }
  std::vector<Operand> operands{Operand(update(tracers_[tracer][tile]))};
  for (const auto& faces : courant) operands.emplace_back(read(faces[tile]));
  if (work.has_g_factor) operands.emplace_back(read((*winds_.g_factor())[tile]));
  append(operands, work);
  const auto items = static_cast<std::int64_t>(static_cast<double>(place.cells.size() * steps) *
                                               items_per_cell(work.scheme, work.dimensions));
  grid_.runtime().submit(step_codelet<Real>(),
                         std::clamp<std::int64_t>(items, 1, std::numeric_limits<std::int32_t>::max()),
                         operands);
}

template <class Real>
void Stepper<Real>::mix_polar_caps(const GridField<Real>& tracer, std::size_t tile) {
  const GridTile& place = grid_.tiles()[tile];
  for (const std::int64_t row : problem_.polar_rows) {
    if (!place.cells[0].contains(row)) continue;
    grid_.runtime().submit(for_real<Real>(advect_cap_double, advect_cap_float).over(1), update(tracer[tile]),
                           read((*winds_.g_factor())[tile]),
                           static_cast<std::int32_t>(place.layout({row, 0, 0})), place.extent(1));
  }
}

template class Stepper<double>;
template class Stepper<float>;

}  // namespace triga::advect
