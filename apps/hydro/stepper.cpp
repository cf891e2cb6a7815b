#include "apps/hydro/stepper.hpp"

#include <algorithm>
#include <tuple>

#include "apps/hydro/snapshot.hpp"
#include "codelets/hydro/cycle.hpp"
#include "codelets/hydro/hexahedron.hpp"
#include "runtime/fetch.hpp"
#include "runtime/log.hpp"

namespace triga::hydro {
namespace {

/// From one step to the next.
constexpr double growth = 1.1;
/// The first steps start the gas moving, which the limit before them knows nothing of.
constexpr double first_share = 0.25;
constexpr int most_attempts = 8;
/// With a step below this share of the time so far, the run would not end.
constexpr double standstill = 1e-9;

}  // namespace

Stepper::Stepper(const Mesh& mesh, GridField<double> state, std::int64_t last_cycle,
                 std::optional<Clock> clock)
    : mesh_(mesh), grid_(mesh.grid()), last_cycle_(last_cycle), clock_(clock.value_or(Clock{})) {
  for (int other = 1; other < state_count; ++other) states_.emplace_back(grid_, state.components());
  states_.insert(states_.begin() + clock_.cycle % state_count, std::move(state));
  follow_grid();
  if (clock) return;
  // A cycle of no length changes nothing, and finds the limit.
  submit(clock_);
  const Problem& problem = mesh.problem();
  clock_.step = first_share * std::min(problem.courant / collect(0).rate, problem.end_time);
  clock_.next_step = growth * clock_.step;
}

void Stepper::follow_grid() {
  for (auto& surveys : surveys_) {
    surveys.clear();
    for (const GridTile& tile : grid_.tiles()) {
      const std::vector<double> zeros(static_cast<std::size_t>(2 * tile.extent(0) * tile.extent(1)));
      surveys.push_back(grid_.runtime().upload<double>(zeros));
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
  const auto on_every_tile = [&](const Codelet& codelet) {
    for (std::size_t tile = 0; tile < grid_.tiles().size(); ++tile) {
      const TileCycle work{mesh_.scheme(), grid_.tiles()[tile].cells, step, clock.cycle};
      grid_.runtime().submit(codelet, work.cells.size(),
                             operands_of(work, state[tile], next[tile], surveys_[clock.cycle % 2][tile]));
    }
    next.exchange_halos();
  };
  on_every_tile(lagrange_codelet());
  if (mesh_.scheme().motion != MeshMotion::lagrangian && step > 0) on_every_tile(remap_codelet());
  for (const Buffer<double>& survey : surveys_[clock.cycle % 2]) fetch_to_host(survey);
}

void Stepper::Limit::include(const Limit& other) {
  if (other.rate > rate || (other.rate == rate && other.zone < zone)) *this = other;
}

Stepper::Limit Stepper::collect(std::int64_t cycle) const {
  Limit limit;
  for (std::size_t tile = 0; tile < grid_.tiles().size(); ++tile) {
    Box rows = overlap(grid_.tiles()[tile].cells, Box::of(mesh_.scheme().zones));
    if (rows.empty()) continue;
    rows[2].end = rows[2].begin + 1;
    const HostView survey(read(surveys_[cycle % 2][tile]));
    const double* found = survey.span().data();
    for_each_cell(rows, [&](Index3 row) {
      if (found[0] >= limit.rate)
        limit.include({found[0], {row[0], row[1], row[2] + static_cast<std::int64_t>(found[1])}});
      found += 2;
    });
  }
  for (const Limit& theirs : grid_.runtime().ranks().from_each(limit)) limit.include(theirs);
  return limit;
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
