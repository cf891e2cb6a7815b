#include "apps/hydro/stepper.hpp"

#include <algorithm>
#include <tuple>

#include "apps/hydro/snapshot.hpp"
#include "codelets/hydro/hexahedron.hpp"
#include "runtime/all_reduce.hpp"
#include "runtime/fetch.hpp"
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
  states_.clear();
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
  keep_states(std::move(state()));
}

void Stepper::follow_grid() {
  for (auto& surveys : surveys_) {
    surveys.clear();
    for (const GridTile& tile : mesh_.grid().tiles()) {
      const std::vector<double> zeros(
          static_cast<std::size_t>(survey_numbers * tile.extent(0) * tile.extent(1)));
      surveys.push_back(mesh_.grid().runtime().upload<double>(zeros));
    }
  }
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
      note_distorted(limit.distorted);
      return std::nullopt;
    }
    clock_.step = clock_.next_step = is_tangled ? step / 4 : std::min(step / 2, stable_step);
    if (attempt == most_attempts || clock_.step <= standstill * clock_.time) return zone;
    ++repeated_cycles_;
  }
}

void Stepper::submit(const Clock& clock) {
  const GridField<double>& state = states_[clock.cycle % state_count];
  GridField<double>& next = states_[(clock.cycle + 1) % state_count];
  const double step = step_from(clock);
  const auto on_tiles_of = [&](const Box& cells, const Codelet& codelet) {
    for (std::size_t tile = 0; tile < mesh_.grid().tiles().size(); ++tile) {
      const TileCycle work{mesh_.scheme(), mesh_.grid().tiles()[tile].cells, step, clock.cycle, relaxed(),
                           overdraft_,     inspection_in(clock.cycle)};
      if (const std::int64_t items = overlap(work.cells, cells).size(); items > 0) {
        mesh_.grid().runtime().submit(
            codelet, items, operands_of(work, state[tile], next[tile], surveys_[clock.cycle % 2][tile]));
      }
    }
    next.exchange_halos();
  };
  on_tiles_of(Box::of(mesh_.scheme().grid_shape().cells), lagrange_codelet());
  if (!relaxed().empty() && step > 0) on_tiles_of(remapped_around(relaxed()), remap_codelet());
  for (const Buffer<double>& survey : surveys_[clock.cycle % 2]) fetch_to_host(survey);
}

void Stepper::Limit::include(const Limit& other) {
  if (other.rate > rate || (other.rate == rate && other.zone < zone))
    std::tie(rate, zone) = std::tie(other.rate, other.zone);
  distorted = hull(distorted, other.distorted);
}

Stepper::Limit Stepper::collect(std::int64_t cycle) const {
  const bool has_inspected = inspection_in(cycle) != Inspection::none;
  Limit limit;
  for (std::size_t tile = 0; tile < mesh_.grid().tiles().size(); ++tile) {
    Box rows = overlap(mesh_.grid().tiles()[tile].cells, Box::of(mesh_.scheme().zones));
    if (rows.empty()) continue;
    rows[2].end = rows[2].begin + 1;
    const HostView survey(read(surveys_[cycle % 2][tile]));
    const double* found = survey.span().data();
    for_each_cell(rows, [&](Index3 row) {
      const auto place = [&](int number) { return row[2] + static_cast<std::int64_t>(found[number]); };
      const bool is_distorted = has_inspected && found[distorted_begin] < found[distorted_end];
      if (found[largest_rate] >= limit.rate || is_distorted) {
        Box distorted = cube_at(row, 1);
        distorted[2] = {place(distorted_begin), place(distorted_end)};
        limit.include({found[largest_rate],
                       {row[0], row[1], place(largest_rate_place)},
                       is_distorted ? distorted : Box{}});
      }
      found += survey_numbers;
    });
  }
  return all_reduce(mesh_.grid().runtime().ranks(), limit, [](Limit earlier, const Limit& later) {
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
