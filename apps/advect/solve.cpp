#include "apps/advect/solve.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "apps/advect/blocking.hpp"
#include "apps/advect/input_digest.hpp"
#include "apps/advect/load.hpp"
#include "apps/advect/measure.hpp"
#include "apps/advect/migration.hpp"
#include "apps/advect/open_edges.hpp"
#include "apps/advect/stability.hpp"
#include "apps/advect/stepper.hpp"
#include "runtime/error.hpp"
#include "runtime/host_task.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::advect {
namespace {

/// Exchanges that are submitted before a snapshot is written, to keep the workers busy meanwhile.
constexpr std::int64_t exchanges_ahead = 32;

template <class Real>
void show(const Observer& observer, const std::vector<GridField<Real>>& fields,
          const std::vector<TracerScheme>& tracer_schemes, std::int64_t step) {
  const TiledGrid& grid = fields.front().grid();
  Snapshot snapshot{grid.runtime(), step};
  for (std::size_t tracer = 0; tracer < fields.size(); ++tracer) {
    const auto unscaled = [unit = 1 / tracer_schemes[tracer].scale](
                              const GridTile& tile, std::span<const Real> elements, const Box& box) {
      std::vector<double> values(static_cast<std::size_t>(box.size()));
      copy_cells(box, elements.data(), tile.layout, values.data(), Layout::dense(box));
      for (double& value : values) value = static_cast<Real>(value * unit);
      return values;
    };
    snapshot.tracers.push_back(formats::array_of_field(fields[tracer], grid.shape().cells, sizeof(double),
                                                       std::identity{}, unscaled));
  }
  observer(snapshot);
}

/// `load_saved(step, name, fields)` reads a snapshot from the checkpoint's history.
template <class Real, class Load>
void run_with_snapshots(Stepper<Real>& stepper, const Tracers<Real>& tracers, Checkpoint& checkpoint,
                        const Options& options, std::int64_t steps_ahead, const Observer& observer,
                        Load load_saved) {
  std::vector<GridField<Real>> copies;
  copies.reserve(tracers.fields.size());
  for (const auto& field : tracers.fields) copies.emplace_back(field.grid());
  for (std::int64_t done = 0; done < options.steps;) {
    const std::int64_t interval = std::min(*options.snapshot_every, options.steps - done);
    const std::string name = fmt::format("step {} tracer", done);
    if (stepper.is_past(done)) {
      load_saved(done, name, std::span(copies));
    } else {
      for (std::size_t tracer = 0; tracer < copies.size(); ++tracer)
        copies[tracer].assign(tracers.fields[tracer]);
      checkpoint.add_to_history([&](CheckpointState& state) { keep_tracers<Real>(state, name, copies); });
      stepper.advance_to(done + std::min(interval, steps_ahead));
    }
    show(observer, copies, tracers.tracer_schemes, done);
    done += interval;
    stepper.advance_to(done);
  }
}

template <class Real>
void multiply(GridField<Real>& field, double factor) {
  const auto scale = [factor](std::span<Real> values) {
    for (Real& value : values) value = static_cast<Real>(value * factor);
  };
  for (std::size_t tile = 0; tile < field.grid().tiles().size(); ++tile)
    submit_on_host(field.grid().runtime(), scale, update(field[tile]));
}

/// Puts a tracer on the grid, scaled, and returns its totals there.
template <class Real>
Totals add_tracer(Tracers<Real>& tracers, const TiledGrid& grid, const Problem& problem, const Tracer& tracer,
                  const Scheme& asked, const GridField<Real>* g_factor, const WindSurvey& wind) {
  GridField<Real>& field = tracers.fields.emplace_back(grid);
  load_tracer(field, problem, tracer);
  Totals totals = measure(field, g_factor);
  const double scale =
      tracers.tracer_schemes
          .emplace_back(choose_tracer_scheme(problem, tracer, totals, asked, wind.diverges()))
          .scale;
  if (scale != 1) {
    multiply(field, scale);
    totals = measure(field, g_factor);
  }
  if (has_background(problem)) {
    const auto inflow = tracer.inflow ? std::optional(*tracer.inflow * scale) : std::nullopt;
    tracers.backgrounds.push_back(make_background(field, problem, inflow));
  }
  return totals;
}

/// Loads the tracers from the checkpoint, if there is one. The run needs `substeps` in each step.
template <class Real>
Position resume(Checkpoint& checkpoint, Migration& migration, Tracers<Real>& tracers, std::int64_t substeps) {
  Position position{.substeps = substeps};
  checkpoint.load([&](CheckpointState& state) {
    if (!checkpoint.earlier_problem()) return keep_state(state, position, tracers);
    std::int64_t done = 0;
    state.keep("substeps", done);
    migration.load<Real>(state, "tracer", tracers.fields);
    // It may stand within a step, so its substeps can only be divided further.
    const std::int64_t stored = Migration::substeps_of(*checkpoint.earlier_problem());
    const std::int64_t factor = divide_up(substeps, stored);
    position = {stored * factor, done * factor, divide_up(done, stored)};
  });
  return position;
}

/// Throws `Error` if a tracer has overflowed.
template <class Real>
std::vector<TracerSummary> summarise(const Problem& problem, const Tracers<Real>& tracers,
                                     const std::vector<Totals>& at_start, const GridField<Real>* g_factor) {
  std::optional<GridField<Real>> land;
  if (problem.land) load_cells(land.emplace(tracers.fields.front().grid()), problem, *problem.land);
  std::vector<TracerSummary> summaries;
  for (std::size_t index = 0; index < at_start.size(); ++index) {
    const Tracer& tracer = problem.tracers[index];
    const Totals& start = at_start[index];
    const Totals end = measure(tracers.fields[index], g_factor, land ? &*land : nullptr);
    const double min = end.min / tracers.tracer_schemes[index].scale;
    const double max = end.max / tracers.tracer_schemes[index].scale;
    if (!std::isfinite(end.mass) || std::max(-min, max) > std::numeric_limits<Real>::max()) {
      throw Error(fmt::format("{}: overflowed in {} precision; scale it down", tracer.values.name,
                              for_real<Real>("double", "single")));
    }
    const double change = start.gross_mass > 0 ? (end.mass - start.mass) / start.gross_mass : 0;
    summaries.push_back({tracer.name, static_cast<Real>(min), static_cast<Real>(max), change});
  }
  return summaries;
}

/// The values are not read, so the steps are taken to need no dividing.
template <class Real>
void rehearse(const TiledGrid& grid, const Problem& problem, const Options& options,
              std::int32_t steps_per_exchange) {
  Winds<Real> winds(grid, problem);
  winds.at(0);
  Tracers<Real> tracers;
  for (const Tracer& tracer : problem.tracers) {
    tracers.fields.emplace_back(grid);
    if (has_background(problem)) tracers.backgrounds.emplace_back(grid);
    tracers.tracer_schemes.push_back(choose_tracer_scheme(problem, tracer, {}, options.scheme, false));
  }
  grid.runtime().start_compute_clock();
  Position position;
  Stepper<Real> stepper(problem, winds, tracers, position, {options.steps, steps_per_exchange});
  std::int64_t done = 0;
  rehearse_rounds(grid.runtime(), options.steps, 2 * std::int64_t{steps_per_exchange},
                  3 * std::int64_t{steps_per_exchange},
                  [&](std::int64_t steps) { stepper.advance_to(done += steps); });
}

template <class Real>
Result solve_in(Runtime& runtime, const Problem& given, const Options& options, const Observer& observer) {
  const Stopwatch reading;
  const Blocking blocking = choose_blocking(runtime, given, options);
  TiledGrid grid(runtime, blocking.partition, blocking.halo);
  InputDigest digest(given, grid);
  const Problem& problem = digest.problem();
  Result result{.steps_per_exchange = blocking.steps_per_exchange};
  if (is_rehearsal(runtime)) {
    rehearse<Real>(grid, problem, options, blocking.steps_per_exchange);
    return result;
  }

  require_winds_throughout(problem, options.steps);
  Winds<Real> winds(grid, problem);
  const WindSurvey wind = winds.survey_until(options.steps, options.scheme.iterations > 1);
  Tracers<Real> tracers;
  std::vector<Totals> at_start;
  at_start.reserve(problem.tracers.size());
  for (const Tracer& tracer : problem.tracers)
    at_start.push_back(add_tracer(tracers, grid, problem, tracer, options.scheme, winds.g_factor(), wind));
  const std::int64_t substeps = choose_substeps(problem, options, wind);

  const bool has_snapshots = observer && options.snapshot_every;
  const Fingerprint input = digest.finish(options.steps);
  Migration migration(problem, input, options, has_snapshots, tracers.tracer_schemes);
  Checkpoint checkpoint(runtime, {.workload = "advect",
                                  .problem = with_forms(with_options(input, options, has_snapshots), problem)
                                                 .add("number of substeps", substeps),
                                  .last_position = options.steps,
                                  .earlier = [&](const Fingerprint& stored) {
                                    return migration.admit(stored, wind, substeps);
                                  }});
  Position position = resume(checkpoint, migration, tracers, substeps);
  result.resumed_from = checkpoint.resumed_from();
  result.courant = wind.courant;
  result.substeps = position.substeps;
  // A Courant number that rounding leaves just above 1 would take more out of a cell than it holds.
  winds.divide_steps(
      std::max(static_cast<double>(position.substeps), runs_as_published(problem) ? 0 : wind.courant));
  Balancer balancer = grid.make_balancer();
  Stepper<Real> stepper(problem, winds, tracers, position, {options.steps, result.steps_per_exchange},
                        &balancer, &checkpoint);
  runtime.start_compute_clock();
  result.read_seconds = reading.seconds();

  const auto load_saved = [&](std::int64_t step, const std::string& name, std::span<GridField<Real>> fields) {
    checkpoint.load([&](CheckpointState& state) {
      step < position.migrated_until ? migration.load(state, name, fields)
                                     : keep_tracers(state, name, fields);
    });
  };
  if (has_snapshots) {
    run_with_snapshots(stepper, tracers, checkpoint, options, exchanges_ahead * result.steps_per_exchange,
                       observer, load_saved);
  }
  stepper.advance_to(options.steps);
  checkpoint.finish(options.steps, [&](CheckpointState& state) { keep_state(state, position, tracers); });
  runtime.wait();

  result.tracers = summarise(problem, tracers, at_start, winds.g_factor());
  if (observer) show(observer, tracers.fields, tracers.tracer_schemes, options.steps);
  return result;
}

}  // namespace

void validate(const Options& options) {
  constexpr int most_steps_per_exchange = 64;
  if (options.steps < 0) throw InputError(fmt::format("--steps must be 0 or more, not {}", options.steps));
  if (options.scheme.iterations < 1 || options.scheme.iterations > Scheme::most_iterations) {
    throw InputError(fmt::format("--iterations must be from 1 to {}, not {}", Scheme::most_iterations,
                                 options.scheme.iterations));
  }
  if (options.snapshot_every.value_or(1) < 1) throw InputError("--snapshot-every must be 1 or more");
  if (const int steps = options.steps_per_exchange.value_or(1); steps < 1 || steps > most_steps_per_exchange)
    throw InputError(
        fmt::format("--steps-per-exchange must be from 1 to {}, not {}", most_steps_per_exchange, steps));
}

Result solve(Runtime& runtime, const Problem& problem, const Options& options, const Observer& observer) {
  validate(options);
  Result result;
  runtime.ranks().together([&] {
    result =
        (options.single_precision ? solve_in<float> : solve_in<double>)(runtime, problem, options, observer);
  });
  return result;
}

}  // namespace triga::advect
