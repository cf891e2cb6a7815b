#include "apps/hydro/stepper.hpp"

#include <algorithm>
#include <tuple>

#include "apps/hydro/snapshot.hpp"
#include "codelets/hydro/hexahedron.hpp"
#include "runtime/all_reduce.hpp"
#include "runtime/support/log.hpp"

namespace triga::hydro {
namespace {

/// From one step to the next.
constexpr double growth = 1.1;
/// The first steps start the gas moving, which the limit before them knows nothing of.
constexpr double first_share = 0.25;
constexpr int most_attempts = 8;
/// With a step below this share of the time so far, the run would not end.
constexpr double standstill = 1e-9;
/// The share of the total energy by which a cycle may take a zone below 0.
constexpr double overdraft_share = 1e-10;

}  // namespace

Stepper::Stepper(Mesh& mesh, GridField<double> state, double energy, std::int64_t last_cycle,
                 std::optional<Clock> clock, const Box& distorted)
    : mesh_(mesh),
      overdraft_(overdraft_share * energy),
      last_cycle_(last_cycle),
      clock_(clock.value_or(Clock{})),
      distorted_(distorted) {
  keep_states(std::move(state));
  if (clock) return;
  // A cycle of no length changes nothing, and finds the limit.
  submit(clock_);
  const Problem& problem = mesh.problem();
  clock_.step = first_share * std::min(problem.courant / collect(0).rate, problem.end_time);
  clock_.next_step = growth * clock_.step;
}

void Stepper::keep_states(GridField<double> state) {
  rounds_.reset();
  for (; !states_.empty(); states_.pop_back()) discard(std::move(states_.back()));
  if (mesh_.scheme().motion == MeshMotion::lagrangian && !relaxed().empty()) mesh_.allow_relaxation(state);
  for (int other = 1; other < state_count; ++other) states_.emplace_back(mesh_.grid(), state.components());
  states_.insert(states_.begin() + clock_.cycle % state_count, std::move(state));
  follow_grid();
}

Box Stepper::relaxed() const {
  const Box nodes = Box::of(mesh_.scheme().grid_shape().cells);
  const MeshMotion motion = mesh_.problem().motion;
  if (motion == MeshMotion::ale || motion == MeshMotion::eulerian) return nodes;
  // The distorted zones' own nodes, and their neighbours.
  return motion == MeshMotion::lagrangian || distorted_.empty() ? Box{}
                                                                : overlap(widened(distorted_, 1, 2), nodes);
}

/// Looking costs an eighth of a cycle. But once the first short steps have set the gas moving, the jumps
/// between regions can fold a zone in two cycles.
Inspection Stepper::inspection_in(std::int64_t cycle) const {
  constexpr IndexRange sudden_cycles{6, 16};
  const MeshMotion motion = mesh_.problem().motion;
  if (motion == MeshMotion::lagrangian && distorted_.empty() && cycle % 16 == 15) return Inspection::locked;
  if (motion == MeshMotion::automatic && (sudden_cycles.contains(cycle) || cycle % 4 == 3))
    return Inspection::distorted;
  return Inspection::none;
}

void Stepper::note_distorted(const Box& zones) {
  const Box relaxed_before = relaxed();
  distorted_ = hull(distorted_, zones);
  if (relaxed().along == relaxed_before.along) return;
  // The cycle that is under way relaxes too little.
  is_submitted_ = false;
  if (!relaxed_before.empty()) return;
  mesh_.grid().runtime().wait();
  GridField<double> current = std::move(state());
  states_.erase(states_.begin() + clock_.cycle % state_count);
  keep_states(std::move(current));
}

void Stepper::follow_grid() {
  rounds_.emplace(mesh_.grid(), mesh_.scheme().components());
  posted_cycle_.reset();
  surveys_.clear();
  for (int parity = 0; parity < 2; ++parity)
    surveys_.emplace_back(mesh_.grid(), mesh_.scheme().zones, rounds_->shares_memory());
  is_submitted_ = false;
}

void Stepper::rehearse(std::int64_t cycles) {
  for (std::int64_t cycle = 0; cycle < cycles; ++cycle, ++clock_.cycle) {
    submit(clock_);
    if (cycle > 0) std::ignore = collect(clock_.cycle - 1);
  }
}

std::optional<Index3> Stepper::advance() {
  const Problem& problem = mesh_.problem();
  for (int attempt = 1;; ++attempt) {
    if (!is_submitted_) submit(clock_);
    Clock later = after(clock_);
    if (!is_last(later)) submit(later);

    const Limit limit = collect(clock_.cycle);
    const Index3 zone = mesh_.to_problem(limit.zone);
    if (is_stalled_by(zone)) return zone;
    const double step = step_from(clock_);
    const double stable_step = problem.courant / limit.rate;
    const bool is_tangled = limit.rate >= tangled_rate();
    log::debug("cycle {}: time {:.9g}, step {:.3g}, limit {:.3g} in zone ({}, {}, {})", clock_.cycle + 1,
               clock_.time, step, is_tangled ? 0 : 1 / limit.rate, zone[0], zone[1], zone[2]);
    is_submitted_ = !is_tangled && step * limit.rate <= 1 && stable_step >= standstill * clock_.time;
    if (is_submitted_) {
      later.next_step = std::min({growth * later.step, stable_step, problem.end_time});
      clock_ = later;
      // No further cycle is under way to fill the halos.
      if (posted_cycle_ == clock_.cycle) {
        rounds_->deliver(state());
        posted_cycle_.reset();
      }
      note_distorted(limit.distorted);
      return std::nullopt;
    }
    clock_.step = clock_.next_step = is_tangled ? step / 4 : std::min(step / 2, stable_step);
    if (attempt == most_attempts || clock_.step <= standstill * clock_.time) return zone;
    ++repeated_cycles_;
  }
}

void Stepper::submit(const Clock& clock) {
  GridField<double>& state = states_[clock.cycle % state_count];
  GridField<double>& next = states_[(clock.cycle + 1) % state_count];
  const Survey& survey = surveys_[clock.cycle % 2];
  TileCycle work{mesh_.scheme(), {},         step_from(clock),          clock.cycle,
                 relaxed(),      overdraft_, inspection_in(clock.cycle)};
  const auto tasks = [&](const Box& cells, const Codelet* codelet) {
    return [&, cells, codelet](std::size_t tile) {
      work.cells = mesh_.grid().tiles()[tile].cells;
      work.first_row = survey.first_row(tile);
      return TileTask{codelet, overlap(work.cells, cells).size(),
                      operands_of(work, state[tile], next[tile], survey.operand_for(tile))};
    };
  };
  rounds_->run(posted_cycle_ == clock.cycle ? &state : nullptr,
               tasks(Box::of(mesh_.scheme().grid_shape().cells), &lagrange_codelet()), &next);
  if (const Box remapped = remapped_around(work.relaxed); !work.relaxed.empty() && work.step > 0)
    rounds_->revise(next, remapped, tasks(remapped, &remap_codelet()));
  posted_cycle_ = clock.cycle + 1;
  survey.fetch(*rounds_);
}

Limit Stepper::collect(std::int64_t cycle) const {
  const Limit own = surveys_[cycle % 2].read_limit(inspection_in(cycle) != Inspection::none);
  return all_reduce(mesh_.grid().runtime().ranks(), own, [](Limit earlier, const Limit& later) {
    earlier.include(later);
    return earlier;
  });
}

/// Blasts fold the corners of some zones and come to no harm. A vortex goes on folding them, and the step
/// then shrinks without end while every volume stays positive.
bool Stepper::is_stalled_by(const Index3& zone) const {
  constexpr std::int64_t cycles_between_looks = 64;
  constexpr std::int64_t fewest_cycles = 1024;
  constexpr double slowdown = 100;
  constexpr double most_cycles_left = 10'000;
  return clock_.cycle >= fewest_cycles && clock_.cycle % cycles_between_looks == 0 &&
         clock_.step * slowdown < clock_.longest_step &&
         clock_.step * most_cycles_left < mesh_.problem().end_time - clock_.time &&
         Snapshot{mesh_, state()}.is_folded(zone);
}

bool Stepper::is_last(const Clock& clock) const {
  return clock.time >= mesh_.problem().end_time || clock.cycle >= last_cycle_;
}

double Stepper::next_stop(const Clock& clock) const {
  const Problem& problem = mesh_.problem();
  const auto output = std::ranges::upper_bound(problem.output_times, clock.time);
  return output == problem.output_times.end() ? problem.end_time : *output;
}

double Stepper::step_from(const Clock& clock) const {
  const double left = next_stop(clock) - clock.time;
  // Two even steps, and not one and a sliver.
  return left <= clock.step ? left : std::min(clock.step, left / 2);
}

Clock Stepper::after(const Clock& clock) const {
  const double stop = next_stop(clock);
  const double step = step_from(clock);
  return {step == stop - clock.time ? stop : clock.time + step, clock.cycle + 1, clock.next_step, 0,
          std::max(clock.longest_step, step)};
}

}  // namespace triga::hydro
