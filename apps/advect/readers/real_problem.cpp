#include "apps/advect/readers/real_problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "apps/advect/readers/cf_surface.hpp"
#include "apps/advect/readers/map_tracers.hpp"
#include "apps/advect/readers/real_winds.hpp"
#include "apps/advect/readers/tracer_form.hpp"
#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"

namespace triga::advect {
namespace {

void lay_on(Problem& problem, const ReadOptions& options) {
  const Surface& surface = *problem.surface;
  problem.dimensions = 2;
  problem.shape = surface.shape();
  problem.coordinates = {surface[0].coordinate, surface[1].coordinate};
  problem.first_column = surface[1].first_stored;
  problem.unit_area = surface.metrics().largest_area();
  problem.g_factor = computed_array(problem.source + ": the cell area",
                                    [shared = problem.surface, unit = *problem.unit_area](Index3 cell) {
                                      return shared->has(cell) ? shared->metrics().area(cell) / unit : 1;
                                    });
  problem.boundaries = {surface[0].is_closed ? Boundary::wall : Boundary::open,
                        surface[1].is_closed ? Boundary::periodic : Boundary::open};
  const Boundary usual = problem.boundaries[0];
  set_boundaries(problem, options.boundaries);
  if (!surface.is_in_degrees()) return;
  if (problem.boundaries[0] == Boundary::periodic) {
    if (options.boundaries.size() > 1)
      throw InputError(problem.source +
                       ": latitude cannot be periodic; --boundary gives it first, then longitude");
    problem.boundaries[0] = usual;
  }
  for (const std::int64_t row : {std::int64_t{0}, problem.shape[0] - 1}) {
    const bool is_round = surface[1].is_closed && problem.boundaries[1] == Boundary::periodic;
    if (is_round && std::abs(surface[0].centres[row]) > 89.999) problem.polar_rows.push_back(row);
  }
}

/// A flag that picks from no dimension would be a mistake that goes unnoticed.
void require_use_of_indices(const WindSeries& winds, CfVariables tracers, const ReadOptions& options) {
  std::vector<const CfVariable*> variables{&winds.first()};
  for (const auto& tracer : tracers) variables.push_back(tracer.get());
  if (options.level.value_or(0) != 0 && std::ranges::none_of(variables, &CfVariable::has_levels))
    winds.first().fail("has just one level, so --level can only be 0");
  for (const auto& selection : options.selections) {
    const auto has_it = [&](const CfVariable* it) {
      return std::ranges::count(it->stored().dimensions, selection.first) > 0;
    };
    if (std::ranges::any_of(variables, has_it)) continue;
    winds.first().fail(fmt::format("has no dimension {} for --select; it lies along {}",
                                   formats::quote(selection.first),
                                   formats::quote_list(winds.first().stored().dimensions)));
  }
}

/// Where there is never a wind. Ocean models also write land as a current of 0 without a tracer.
Land find_land(const Surface& surface, const WindRecords& winds, const std::vector<MapTracer>& tracers) {
  const Index3 shape = surface.shape();
  std::vector<bool> cells = winds.is_missing;
  auto next = cells.begin();
  for_each_cell(Box::of(shape), [&](Index3 cell) {
    if (!surface.has(cell)) *next = true;
    ++next;
  });
  for (const MapTracer& map : tracers) {
    if (winds.is_calm == winds.is_missing) continue;
    std::vector<bool> with_coast = cells;
    bool has_holes = false;
    for (const Box& slab : slabs_of(shape)) {
      if (slab[1].begin > 0) continue;
      std::int64_t cell = slab[0].begin * shape[1];
      for (const double value : map.rows(slab[0])) {
        if (std::isnan(value) && winds.is_calm[cell]) with_coast[cell] = true;
        has_holes |= std::isnan(value) && !with_coast[cell];
        ++cell;
      }
    }
    // A density may also be missing wherever there is none of it, and then its gaps are no coast.
    const bool blows = std::ranges::find(winds.is_calm, false) != winds.is_calm.end();
    if (map.tracer.form == Form::mixing_ratio || (blows && !has_holes)) cells = std::move(with_coast);
  }
  return {std::move(cells), shape[1]};
}

void add_tracer(Problem& problem, const MapTracer& map, const Land& land, const Start& start,
                const ReadOptions& options) {
  Tracer tracer = map.tracer;
  tracer.form = options.as_first_released ? Form::density : options.form.value_or(tracer.form);
  tracer.values =
      starting_values(tracer.values.name, map.rows, problem.shape, land, tracer.form, options.warns);
  const bool is_named = !attribute_of(tracer.attributes, "standard_name").empty();
  for (auto& [name, text] : tracer.attributes) {
    if (name == "units" && text.empty()) text = tracer.form == Form::density ? "m-2" : is_named ? "" : "1";
  }
  if (options.steady) tracer.attributes.emplace_back(steady_record_attribute, std::to_string(start.record));
  // A run that goes on from the output would otherwise take a plume that has reached an edge for background.
  if (!tracer.inflow && !options.inflow && !options.as_first_released) {
    if (const auto level = level_of_edges(map, problem, land))
      tracer.attributes.emplace_back(inflow_attribute, fmt::format("{}", *level));
  }
  problem.tracers.push_back(tracer);
}

}  // namespace

Problem read_real_problem(const ReadOptions& given) {
  ReadOptions options = given;
  const std::vector<SharedNetcdf> files = open_winds(options);
  const WindSeries winds = find_winds(files, options);
  Problem problem{.source = files[0]->name(), .step_seconds = options.step_seconds};
  problem.surface = std::make_shared<const Surface>(surface_of(winds.first(), options));
  const Surface& surface = *problem.surface;
  for (const auto& maps : winds.records) {
    for (const WindMap& map : maps) {
      if (map.record == 0) put_on(surface, *map.variable, winds.first());
    }
  }
  lay_on(problem, options);

  const bool has_maps = options.input && options.releases.empty();
  std::vector<std::shared_ptr<CfVariable>> variables;
  if (has_maps && formats::is_netcdf(*options.input))
    variables = find_tracers(options.winds.empty() ? files[0] : open_netcdf(*options.input), options);
  for (const auto& variable : variables) put_on(surface, *variable, winds.first());
  require_use_of_indices(winds, variables, options);
  const Start start = choose_start(winds, variables, options);
  set_clock(problem, winds, variables, start);
  auto tracers = has_maps && variables.empty() ? numpy_tracers(surface, options) : std::vector<MapTracer>();
  for (std::size_t index = 0; index < variables.size(); ++index)
    tracers.push_back(netcdf_tracer(variables[index], start.tracer_records[index], options));

  const WindRecords records = choose_records(winds, surface, start, options);
  const Land land = options.as_first_released ? Land() : find_land(surface, records, tracers);
  if (!land.empty())
    problem.land = computed_array("the land", [land](Index3 cell) { return land.contains(cell) ? 1 : 0; });
  for (const Release& release : options.releases)
    tracers.push_back(released_tracer(tracers.empty() ? "psi" : fmt::format("psi_{}", tracers.size()),
                                      release, problem, land));
  for (const MapTracer& tracer : tracers) add_tracer(problem, tracer, land, start, options);
  apply_flags(problem, options);
  add_winds(problem, records, land, options);

  problem.as_first_released = [earlier = given]() mutable {
    earlier.as_first_released = true;
    earlier.warns = false;
    return read_real_problem(earlier);
  };
  return problem;
}

}  // namespace triga::advect
