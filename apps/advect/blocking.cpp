#include "apps/advect/blocking.hpp"

#include <algorithm>

#include "codelets/advect/step.hpp"
#include "runtime/balance/tile_size.hpp"
#include "runtime/engine/core_task.hpp"

namespace triga::advect {
namespace {

/// More steps per exchange than fill this halo only cost time and memory.
constexpr int widest_asked_halo = 64;

/// A sweep keeps a few dozen rows or planes alive, which these sizes hold within a core's own cache.
Index3 longest_tile(int dimensions, std::int64_t real_bytes) {
  constexpr std::int64_t any = TileHints::any;
  const std::int64_t scale = std::int64_t{sizeof(double)} / real_bytes;
  if (dimensions == 1) return {16384 * scale, any, any};
  return dimensions == 2 ? Index3{any, 1024 * scale, any} : Index3{any, 64, 128 * scale};
}

/// By how much a tile grows with more cells along each axis.
double growth(const Index3& tile, int dimensions, int cells) {
  double factor = 1;
  for (int axis = 0; axis < dimensions; ++axis) factor *= 1 + cells / static_cast<double>(tile[axis]);
  return factor;
}

/// Weighs the halo cells that more steps compute twice against an exchange and a trip to main memory, and
/// against the time that one thread takes to submit a task for each of the `workers`.
std::int32_t best_steps_per_exchange(const GridPartition& partition, int halo_per_step, bool is_interleaved,
                                     int workers) {
  const Index3 tile = partition.largest_tile();
  const int dimensions = partition.shape().dimensions;
  const bool is_for_gpus = partition.is_for_gpus();
  constexpr int widest_halo = 32;
  constexpr double memory_trip_in_steps = 0.15;
  const double tasks_in_cells = is_for_gpus ? 1e6 : 10000;
  const double most_padding = is_for_gpus ? 1.3 : 1.2;
  constexpr double interleaving_in_steps = 0.65;
  const double tasks_in_steps = tasks_in_cells / static_cast<double>(Box::of(tile).size());
  const double exchange =
      memory_trip_in_steps + tasks_in_steps + (is_interleaved ? interleaving_in_steps : 0);
  const double submission_in_cells = dimensions == 3 ? 1500 : 5000;
  const double submissions =
      is_for_gpus ? 0 : submission_in_cells * workers / static_cast<double>(Box::of(tile).size());
  const auto cost = [&](int steps) {
    return std::max(growth(tile, dimensions, steps * halo_per_step) + exchange / steps, submissions / steps);
  };
  const bool is_small = !is_for_gpus && (tasks_in_steps > memory_trip_in_steps || submissions > 1);
  std::int32_t steps = 1;
  while ((steps + 1) * halo_per_step <= widest_halo && cost(steps + 1) < cost(steps) &&
         (is_small || growth(tile, dimensions, 2 * (steps + 1) * halo_per_step) <= most_padding)) {
    ++steps;
  }
  return steps;
}

/// Collective. Beside a GPU the cores do too little of the work to decide.
bool goes_by_interleaved_loops(Runtime& runtime, const Problem& problem, const Options& options) {
  const auto steps = std::min<std::int64_t>({options.steps, options.snapshot_every.value_or(options.steps),
                                             options.steps_per_exchange.value_or(widest_asked_halo)});
  Scheme scheme = options.scheme;
  scheme.mixing_ratio = std::ranges::count(problem.tracers, Form::density, &Tracer::form) == 0;
  const TileSteps longest_task{.scheme = scheme,
                               .dimensions = problem.dimensions,
                               .steps = static_cast<std::int32_t>(steps),
                               .has_g_factor = problem.g_factor.has_value(),
                               .shape = problem.shape};
  return !runtime.ranks().any(options.single_precision || worker_mix(runtime).gpus > 0 ||
                              !can_interleave(longest_task));
}

}  // namespace

bool needs_twin(Runtime& runtime) {
  return runtime.ranks().any(worker_mix(runtime).accelerators > 0);
}

Blocking choose_blocking(Runtime& runtime, const Problem& problem, const Options& options) {
  const std::int64_t real_bytes = options.single_precision ? sizeof(float) : sizeof(double);
  const bool is_steady = problem.winds.size() == 1;
  const int g_fields = problem.g_factor ? 1 : 0;
  const int twins = needs_twin(runtime) ? 1 : 0;
  const int copies = 1 + (options.snapshot_every ? 1 : 0) + (has_background(problem) ? 1 : 0);
  const auto fields =
      std::ssize(problem.tracers) * copies + g_fields + twins + problem.dimensions * (is_steady ? 1 : 3);
  const double bytes = static_cast<double>(problem.cells()) * static_cast<double>(fields * real_bytes) /
                       runtime.ranks().count();
  runtime.require_room(bytes);

  GridShape shape{problem.dimensions, problem.shape};
  for (int axis = 0; axis < problem.dimensions; ++axis)
    shape.edges[axis] = problem.boundaries[axis] == Boundary::periodic ? Edge::periodic : Edge::nearest;
  const std::int64_t bytes_per_cell = real_bytes * (1 + problem.dimensions + g_fields + twins);
  const std::int64_t largest_tile =
      std::max(choose_tile_bytes(runtime, {}), largest_grid_tile_for_gpus(runtime));
  // A changing wind and a polar cap each need a task between any two steps.
  const bool joins_steps = is_steady && problem.polar_rows.empty();
  const bool is_interleaved = joins_steps && goes_by_interleaved_loops(runtime, problem, options);
  const TileHints hints{
      .bytes_per_cell = bytes_per_cell,
      .longest = longest_tile(problem.dimensions, real_bytes),
      .whole_rows = !problem.polar_rows.empty(),
      .codelet = options.single_precision ? &step_codelet<float>() : &step_codelet<double>(),
      .items_per_cell = items_per_cell(options.scheme, problem.dimensions),
      .slabs = TileHints::Slabs{.rim = problem.dimensions == 2 ? 16 : 4,
                                .most_cells = largest_tile / bytes_per_cell},
      .wants_few_tiles = is_interleaved};
  Blocking blocking{GridPartition(runtime, shape, hints)};
  const Index3 tile = blocking.partition.largest_tile();
  if (joins_steps) {
    const int workers = std::ranges::max(runtime.ranks().from_each(worker_mix(runtime).cores));
    const int halo_per_step = halo_for(options.scheme, problem.dimensions, 1);
    blocking.steps_per_exchange =
        options.steps_per_exchange
            ? std::min(*options.steps_per_exchange, std::max(1, widest_asked_halo / halo_per_step))
            : best_steps_per_exchange(blocking.partition, halo_per_step, is_interleaved, workers);
  }
  blocking.halo = halo_for(options.scheme, problem.dimensions, blocking.steps_per_exchange);
  runtime.require_room(bytes * growth(tile, problem.dimensions, 2 * blocking.halo));
  return blocking;
}

}  // namespace triga::advect
