#include "apps/hydro/solve.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apps/hydro/fingerprint.hpp"
#include "apps/hydro/initial_state.hpp"
#include "apps/hydro/stepper.hpp"
#include "codelets/hydro/cycle.hpp"
#include "runtime/checkpoint.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/support/log.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::hydro {
namespace {

std::string describe_tangle(const Snapshot& snapshot, const Index3& zone) {
  constexpr std::array remedies{
      "--mesh ale or --mesh eulerian, or a larger hourglass under [method]",
      "--mesh eulerian, or a larger domain if a free surface has folded",
      "a smaller courant or larger viscosities under [method], or milder contrasts"};
  const Problem& problem = snapshot.mesh.problem();
  const std::vector<double> mine = snapshot.gather(Quantity::center, cube_at(zone, 1));
  const auto center = snapshot.mesh.grid().runtime().ranks().all_gather<double>(mine);
  return fmt::format(
      "{}: the mesh tangled at zone ({}, {}, {}), near ({:.4g}, {:.4g}, {:.4g}), in cycle {} at time {:.9g}; "
      "try {}",
      problem.source, zone[0], zone[1], zone[2], center[0], center[1], center[2], snapshot.cycle + 1,
      snapshot.time, remedies.at(static_cast<std::size_t>(snapshot.mesh.scheme().motion)));
}

void compare_totals(const Totals& start, const Totals& end, Result& result) {
  const auto share = [](double part, double whole) { return whole > 0 ? part / whole : part; };
  result.mass_change = share(end.mass - start.mass + end.escaped_mass, start.mass);
  result.energy_change = share(end.energy - start.energy + end.escaped_energy, start.energy);
  result.mass_escaped = share(end.escaped_mass, start.mass);
  result.energy_escaped = share(end.escaped_energy, start.energy);
}

/// Collective.
void summarise(const Totals& start, const Snapshot& last, const Stepper& stepper, Result& result) {
  const Problem& problem = last.mesh.problem();
  compare_totals(start, last.totals(), result);
  result.cycles = last.cycle;
  result.time = last.time;
  result.folded_zones = last.count_folded();
  result.relaxed_zones = widened(stepper.relaxed(), 0, -1).size();
  if (!result.failure.empty() || last.mesh.grid().runtime().ranks().rank() != 0) return;
  if (problem.motion == MeshMotion::lagrangian && !stepper.distorted().empty()) {
    log::warning(
        "{}: zones have sheared, and a Lagrangian mesh locks in shear, which brakes any vortex there; "
        "use --mesh auto",
        problem.source);
  }
  if (result.folded_zones > 0) {
    log::warning(
        "{}: {} of {} zones end with an inverted corner, and the result is rough there; try --mesh {}",
        problem.source, result.folded_zones, problem.zone_count(),
        problem.motion == MeshMotion::lagrangian ? "auto" : "eulerian");
  }
}

/// A slip in the units makes a run that looks like a hang. A blast's first steps are tiny too, but they have
/// grown by the first look.
bool warn_if_endless(const Problem& problem, const Clock& clock, double cycles_left) {
  constexpr std::int64_t first_look = 1024;
  constexpr double most_cycles = 1e7;
  if (clock.cycle < first_look || cycles_left <= most_cycles) return false;
  log::warning(
      "{}: in cycle {} at time {:.3g} the step is {:.3g}, so about {:.1g} cycles are left; check the end "
      "time and the units of hot or light gas{}",
      problem.source, clock.cycle, clock.time, clock.step, cycles_left,
      problem.motion == MeshMotion::eulerian ? "" : ", or try --mesh eulerian if zones are being crushed");
  return true;
}

/// The Lagrangian step's few planes are negligible.
std::int64_t scratch_bytes_of(const Mesh& mesh) {
  const std::vector<GridTile>& tiles = mesh.grid().tiles();
  if (mesh.scheme().motion == MeshMotion::lagrangian || tiles.empty()) return 0;
  return remap_scratch_bytes(std::ranges::max(tiles, {}, &GridTile::size));
}

/// The steps depend on the flow, so without a limit their number is a guess. An automatic mesh stays
/// Lagrangian.
Result rehearse(Mesh& mesh, const Options& options) {
  const Problem& problem = mesh.problem();
  const bool has_limit = options.max_cycles < Options{}.max_cycles;
  const std::int64_t cycles =
      has_limit ? options.max_cycles : assumed_cycles_per_zone * std::ranges::max(problem.zones);
  const Clock clock{.step = problem.end_time};
  Stepper stepper(mesh, GridField<double>(mesh.grid(), mesh.scheme().components()), 0, cycles, clock);
  Runtime& runtime = mesh.grid().runtime();
  runtime.start_compute_clock();
  // Each state makes its messages at its first use, which must be within the warm-up.
  rehearse_rounds(runtime, cycles, Stepper::state_count + 1, 3,
                  [&](std::int64_t some) { stepper.rehearse(some); });
  return {.cycles = cycles, .scratch_bytes = scratch_bytes_of(mesh)};
}

/// What a checkpoint holds beside the gas.
struct LoopState {
  Clock clock;
  std::int64_t repeated_cycles = 0;
  /// Of the states in its history.
  std::vector<Clock> outputs;
  Box distorted{};
  bool regions_took_whole_zones = false;

  /// What the first release kept.
  void keep_clocks(CheckpointState& state) {
    state.keep("clock", clock);
    state.keep("repeated cycles", repeated_cycles);
    state.keep("outputs", outputs);
  }

  void keep(CheckpointState& state) {
    keep_clocks(state);
    state.keep("distorted zones", distorted);
    state.keep("regions took whole zones", regions_took_whole_zones);
  }
};

std::string name_of_output(const Clock& clock) {
  return fmt::format("gas in cycle {}", clock.cycle);
}

/// Shows the first state, which `gas` holds, and those of the history. The run's last is left for the end.
void show_earlier(const Mesh& mesh, GridField<double>& gas, const LoopState& course, Checkpoint& checkpoint,
                  const Options& options, const Observer& observer) {
  if (options.max_cycles > 0 && mesh.problem().end_time > 0) observer({mesh, gas});
  for (const Clock& output : course.outputs) {
    if (output.cycle == options.max_cycles) break;
    checkpoint.load([&](CheckpointState& state) { state.keep(name_of_output(output), gas); });
    observer({mesh, gas, output.time, output.cycle});
  }
}

/// Takes the cycles that are left. Returns the zone at which the mesh tangles, if it does.
std::optional<Index3> take_cycles(Mesh& mesh, Stepper& stepper, const Options& options,
                                  const std::function<void()>& after_cycle) {
  const Problem& problem = mesh.problem();
  const Clock& clock = stepper.clock();
  Runtime& runtime = mesh.grid().runtime();
  Progress progress = runtime.progress("hydro");
  const auto make_balancer = [&] { return mesh.grid().make_balancer([&] { stepper.follow_grid(); }); };
  std::optional balancer = make_balancer();
  bool may_warn = runtime.ranks().rank() == 0;
  while (!stepper.is_finished()) {
    const int halo = mesh.grid().halo();
    if (const auto zone = stepper.advance()) return zone;
    if (mesh.grid().halo() != halo) balancer.emplace(make_balancer());
    after_cycle();
    const double cycles_left = std::min((problem.end_time - clock.time) / clock.step,
                                        static_cast<double>(options.max_cycles - clock.cycle));
    if (may_warn && warn_if_endless(problem, clock, cycles_left)) may_warn = false;
    if (!stepper.is_finished()) balancer->end_round(cycles_left);
    progress.update(std::max(clock.time / problem.end_time,
                             static_cast<double>(clock.cycle) / static_cast<double>(options.max_cycles)));
  }
  return std::nullopt;
}

Result run(Runtime& runtime, const Problem& problem, const Options& options, const Observer& observer) {
  const Stopwatch setup;
  Mesh mesh(runtime, problem, Stepper::state_count);
  const Index3 tile = mesh.to_problem(mesh.grid().partition().largest_tile());
  log::info("{} tiles of up to {} x {} x {} nodes", mesh.grid().tiles().size(), tile[0], tile[1], tile[2]);
  if (is_rehearsal(runtime)) return rehearse(mesh, options);
  const Fingerprint fingerprint = fingerprint_of(problem).add("time-series option", options.keeps_series);
  Checkpoint checkpoint(
      runtime, {.workload = "hydro",
                .problem = fingerprint,
                .unit = "cycle",
                .last_position = options.max_cycles,
                .earlier = [&](const Fingerprint& stored) { return change_since(stored, fingerprint); }});
  const bool is_earlier = checkpoint.earlier_problem().has_value();
  LoopState course{.regions_took_whole_zones = is_earlier};
  checkpoint.load(
      [&](CheckpointState& state) { is_earlier ? course.keep_clocks(state) : course.keep(state); });
  GridField<double> gas = initial_state(mesh, course.regions_took_whole_zones);
  const Totals start = Snapshot{mesh, gas}.totals();
  const Stopwatch showing;
  if (observer) show_earlier(mesh, gas, course, checkpoint, options, observer);
  const double showing_seconds = showing.seconds();
  checkpoint.load([&](CheckpointState& state) { state.keep("gas", gas); });

  Result result{.repeated_cycles = course.repeated_cycles, .resumed_from = checkpoint.resumed_from()};
  Stepper stepper(mesh, std::move(gas), start.energy, options.max_cycles,
                  result.resumed_from ? std::optional(course.clock) : std::nullopt, course.distorted);
  const Clock& clock = stepper.clock();
  const auto now = [&] { return Snapshot{mesh, stepper.state(), clock.time, clock.cycle}; };
  const Checkpoint::Keeper keep = [&](CheckpointState& state) {
    course.clock = clock;
    course.distorted = stepper.distorted();
    course.repeated_cycles = result.repeated_cycles + stepper.repeated_cycles();
    course.keep(state);
    state.keep("gas", stepper.state());
  };
  runtime.start_compute_clock();
  result.setup_seconds = setup.seconds() - showing_seconds;

  const std::optional<Index3> tangle = take_cycles(mesh, stepper, options, [&] {
    if (clock.time < problem.end_time && std::ranges::binary_search(problem.output_times, clock.time)) {
      if (options.keeps_series) {
        course.outputs.push_back(clock);
        checkpoint.add_to_history(
            [&](CheckpointState& state) { state.keep(name_of_output(clock), stepper.state()); });
      }
      // The workers go on with the next cycle meanwhile.
      if (observer && !stepper.is_finished()) observer(now());
    }
    checkpoint.offer(clock.cycle, keep);
  });
  if (tangle) result.failure = describe_tangle(now(), *tangle);
  // A cycle that tangles has changed the clock.
  tangle ? checkpoint.close() : checkpoint.finish(clock.cycle, keep);
  runtime.wait();

  result.repeated_cycles += stepper.repeated_cycles();
  summarise(start, now(), stepper, result);
  if (observer) observer({mesh, stepper.state(), clock.time, clock.cycle, true, tangle.has_value()});
  return result;
}

}  // namespace

Result solve(Runtime& runtime, const Problem& problem, const Options& options, const Observer& observer) {
  Result result;
  runtime.ranks().together([&] { result = run(runtime, problem, options, observer); });
  return result;
}

}  // namespace triga::hydro
