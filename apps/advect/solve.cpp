#include "apps/advect/solve.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "apps/advect/blocking.hpp"
#include "apps/advect/input_digest.hpp"
#include "apps/advect/load.hpp"
#include "apps/advect/measure.hpp"
#include "apps/advect/stability.hpp"
#include "apps/advect/stepper.hpp"
#include "runtime/error.hpp"
#include "runtime/log.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/stopwatch.hpp"

namespace triga::advect {
namespace {

/// Exchanges that are submitted before a snapshot is written, to keep the workers busy meanwhile.
constexpr std::int64_t exchanges_ahead = 32;

template <class Real>
void show(const Observer& observer, const std::vector<GridField<Real>>& tracers, std::int64_t step) {
  observer({step, [&](std::size_t tracer, const Box& box) {
              const std::vector<Real> values = tracers[tracer].gather(box);
              return std::vector<double>(values.begin(), values.end());
            }});
}

template <class Real>
void run_with_snapshots(Stepper<Real>& stepper, const std::vector<GridField<Real>>& tracers,
                        Checkpoint& checkpoint, const Options& options, std::int64_t steps_ahead,
                        const Observer& observer) {
  std::vector<GridField<Real>> copies;
  copies.reserve(tracers.size());
  for (const auto& tracer : tracers) copies.emplace_back(tracer.grid());
  for (std::int64_t done = 0; done < options.steps;) {
    const std::int64_t interval = std::min(*options.snapshot_every, options.steps - done);
    const std::string name = fmt::format("step {} tracer", done);
    if (stepper.is_past(done)) {
      checkpoint.load([&](CheckpointState& state) { keep_tracers<Real>(state, name, copies); });
    } else {
      for (std::size_t tracer = 0; tracer < tracers.size(); ++tracer) copies[tracer].assign(tracers[tracer]);
      checkpoint.add_to_history([&](CheckpointState& state) { keep_tracers<Real>(state, name, copies); });
      stepper.advance_to(done + std::min(interval, steps_ahead));
    }
    show(observer, copies, done);
    done += interval;
    stepper.advance_to(done);
  }
}

double largest_magnitude(const Totals& totals) {
  return std::max(-totals.min, totals.max);
}

/// The ratios have 1e-15 added to their denominators, which a tracer near that size feels.
void warn_if_faint(const Tracer& tracer, const Totals& totals, const Scheme& scheme) {
  constexpr double faint = 1e-12;
  const double largest = largest_magnitude(totals);
  const bool has_ratios = scheme.iterations > 1 && (!scheme.infinite_gauge || scheme.nonoscillatory);
  if (!has_ratios || largest == 0 || largest >= faint) return;
  log::warning(
      "{}: the largest value is {:.3g}; values near 1e-15 or below get only donor-cell accuracy, so scale it "
      "up",
      tracer.values.name, largest);
}

/// Throws `Error` if the tracer has overflowed.
TracerSummary summarise(const Tracer& tracer, const Totals& start, const Totals& end, const Options& options,
                        const Result& result) {
  if (!std::isfinite(end.mass)) {
    throw Error(fmt::format(
        "{}: overflowed within {} steps at a Courant number of {:.3g}; take shorter steps, or "
        "scale it down",
        tracer.values.name, options.steps, result.courant / static_cast<double>(result.substeps)));
  }
  const double change = start.gross_mass > 0 ? (end.mass - start.mass) / start.gross_mass : 0;
  return {tracer.name, end.min, end.max, change};
}

/// The values are not read, so the steps are taken to need no dividing.
template <class Real>
void rehearse(const TiledGrid& grid, const Problem& problem, const Options& options,
              std::int32_t steps_per_exchange) {
  Winds<Real> winds(grid, problem);
  winds.at(0);
  std::vector<GridField<Real>> tracers;
  while (tracers.size() < problem.tracers.size()) tracers.emplace_back(grid);
  const std::vector<Scheme> schemes(tracers.size(), options.scheme);
  grid.runtime().start_compute_clock();
  Stepper<Real> stepper(problem, winds, tracers, schemes, {options.steps, 1, steps_per_exchange});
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

  Winds<Real> winds(grid, problem);
  std::vector<GridField<Real>> tracers;
  std::vector<Totals> at_start;
  std::vector<Scheme> schemes;
  for (const Tracer& tracer : problem.tracers) {
    load_tracer(tracers.emplace_back(grid), problem, tracer.values);
    at_start.push_back(measure(tracers.back(), winds.g_factor()));
    if (runtime.ranks().rank() == 0) warn_if_faint(tracer, at_start.back(), options.scheme);
    schemes.push_back(options.scheme);
    schemes.back().variable_sign |= at_start.back().min < 0;
    schemes.back().has_huge_values |= largest_magnitude(at_start.back()) >= Scheme::huge_value;
  }
  const Peak peak = winds.peak_until(options.steps);
  result.courant = peak.courant;
  result.substeps = choose_substeps(problem, options, peak, runtime.ranks().rank() == 0);
  winds.divide_steps(result.substeps);
  const bool has_snapshots = observer && options.snapshot_every;
  Checkpoint checkpoint(runtime, {.workload = "advect",
                                  .problem = digest.finish(options, result.substeps, has_snapshots),
                                  .last_position = options.steps});
  result.resumed_from = checkpoint.resumed_from();
  Balancer balancer = grid.make_balancer();
  Stepper<Real> stepper(problem, winds, tracers, schemes,
                        {options.steps, result.substeps, result.steps_per_exchange}, &balancer, &checkpoint);
  runtime.start_compute_clock();
  result.read_seconds = reading.seconds();

  if (has_snapshots)
    run_with_snapshots(stepper, tracers, checkpoint, options, exchanges_ahead * result.steps_per_exchange,
                       observer);
  stepper.advance_to(options.steps);
  checkpoint.finish(options.steps, [&](CheckpointState& state) { stepper.keep(state); });
  runtime.wait();

  for (std::size_t tracer = 0; tracer < tracers.size(); ++tracer) {
    const Totals end = measure(tracers[tracer], winds.g_factor());
    result.tracers.push_back(summarise(problem.tracers[tracer], at_start[tracer], end, options, result));
  }
  if (observer) show(observer, tracers, options.steps);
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
