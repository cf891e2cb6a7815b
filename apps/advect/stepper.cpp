#include "apps/advect/stepper.hpp"

#include <algorithm>
#include <limits>

#include "apps/advect/blocking.hpp"
#include "codelets/advect/auxiliary_kernels.hpp"
#include "codelets/advect/step.hpp"

namespace triga::advect {

template <class Real>
Stepper<Real>::Stepper(const Problem& problem, Winds<Real>& winds, Tracers<Real>& tracers, Position& position,
                       const StepSettings& pace, Balancer* balancer, Checkpoint* checkpoint)
    : problem_(problem),
      winds_(winds),
      tracers_(tracers),
      position_(position),
      pace_(pace),
      balancer_(balancer),
      checkpoint_(checkpoint),
      grid_(tracers.fields.front().grid()),
      progress_(grid_.runtime().progress("advect")) {
  if (needs_twin(grid_.runtime())) twin_.emplace(grid_);
  for (std::size_t tracer = 0; tracer < tracers.fields.size(); ++tracer) rounds_.emplace_back(grid_);
}

template <class Real>
void Stepper<Real>::advance_to(std::int64_t step) {
  std::int64_t& done = position_.substeps_done;
  const auto in_steps = [&](double substeps) { return substeps / static_cast<double>(position_.substeps); };
  for (const std::int64_t goal = step * position_.substeps; done < goal;) {
    const auto steps =
        static_cast<std::int32_t>(std::min<std::int64_t>(pace_.steps_per_exchange, goal - done));
    // Second order in time needs the wind at the middle of the step.
    const auto& courant = winds_.at(in_steps(static_cast<double>(done) + 0.5));
    for (std::size_t tracer = 0; tracer < tracers_.fields.size(); ++tracer)
      advance_tracer(tracer, courant, steps, done + steps == pace_.steps * position_.substeps);
    done += steps;
    if (checkpoint_ != nullptr)
      checkpoint_->offer(divide_up(done, position_.substeps),
                         [this](CheckpointState& state) { keep_state(state, position_, tracers_); });
    if (balancer_ != nullptr)
      balancer_->end_round(static_cast<double>(pace_.steps * position_.substeps - done) /
                           pace_.steps_per_exchange);
    progress_.update(in_steps(static_cast<double>(done)) / static_cast<double>(pace_.steps));
  }
}

template <class Real>
void Stepper<Real>::advance_tracer(std::size_t tracer, const typename Winds<Real>::Faces& courant,
                                   std::int32_t steps, bool is_last) {
  GridField<Real>& psi = tracers_.fields[tracer];
  GridRounds<Real>& rounds = rounds_[tracer];
  // The input's wedges may differ.
  if (position_.substeps_done == 0) mix_polar_caps(psi);
  if (!rounds.is_posted()) rounds.post(psi);
  GridField<Real>& result = twin_ ? *twin_ : psi;
  // A cap changes a border after the step.
  const bool posts = !is_last && problem_.polar_rows.empty();
  rounds.run(
      &psi, [&](std::size_t tile) { return task_for(tracer, tile, courant, steps); },
      posts ? &result : nullptr);
  mix_polar_caps(result);
  if (twin_) std::swap(*twin_, psi);
}

template <class Real>
TileTask Stepper<Real>::task_for(std::size_t tracer, std::size_t tile,
                                 const typename Winds<Real>::Faces& courant, std::int32_t steps) const {
  const GridTile& place = grid_.tiles()[tile];
  TileSteps work{.scheme = tracers_.tracer_schemes[tracer].scheme,
                 .dimensions = problem_.dimensions,
                 .steps = steps,
                 .halo = grid_.halo(),
                 .has_g_factor = winds_.g_factor() != nullptr,
                 .has_twin = twin_.has_value(),
                 .shape = place.cells.shape(),
                 .inside = place.padded};
  for (int axis = 0; axis < 3; ++axis) {
    if (problem_.boundaries[axis] != Boundary::periodic)
      work.inside[axis] = overlap(place.padded, Box::of(problem_.shape))[axis];
    work.has_background |= !tracers_.backgrounds.empty() && problem_.boundaries[axis] == Boundary::open &&
                           work.inside[axis] != place.padded[axis];
  }
  work.inside = place.within(work.inside);
  const Buffer<Real>& psi = tracers_.fields[tracer][tile];
  std::vector<Operand> operands;
  operands.reserve(usual_operands);
  operands.push_back(twin_ ? Operand(read(psi)) : Operand(update(psi)));
  for (const auto& faces : courant) operands.emplace_back(read(faces[tile]));
  if (work.has_g_factor) operands.emplace_back(read((*winds_.g_factor())[tile]));
  if (work.has_background) operands.emplace_back(read(tracers_.backgrounds[tracer][tile]));
  if (twin_) operands.emplace_back(write((*twin_)[tile]));
  append(operands, work);
  const auto items = static_cast<std::int64_t>(static_cast<double>(place.cells.size() * steps) *
                                               items_per_cell(work.scheme, work.dimensions));
  return {&step_codelet<Real>(), std::clamp<std::int64_t>(items, 1, std::numeric_limits<std::int32_t>::max()),
          std::move(operands)};
}

template <class Real>
void Stepper<Real>::mix_polar_caps(const GridField<Real>& tracer) {
  for (const std::int64_t row : problem_.polar_rows) {
    for (std::size_t tile = 0; tile < grid_.tiles().size(); ++tile) {
      const GridTile& place = grid_.tiles()[tile];
      if (!place.cells[0].contains(row)) continue;
      grid_.runtime().submit(for_real<Real>(advect_cap_double, advect_cap_float).over(1),
                             update(tracer[tile]), read((*winds_.g_factor())[tile]),
                             static_cast<std::int32_t>(place.layout({row, 0, 0})), place.extent(1));
    }
  }
}

template class Stepper<double>;
template class Stepper<float>;

}  // namespace triga::advect
