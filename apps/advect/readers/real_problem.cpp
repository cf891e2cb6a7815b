#include "apps/advect/readers/real_problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "apps/advect/readers/array_file.hpp"
#include "apps/advect/readers/real_winds.hpp"
#include "apps/formats/text.hpp"
#include "runtime/error.hpp"
#include "runtime/log.hpp"

namespace triga::advect {
namespace {

void lay_on(Problem& problem, const std::shared_ptr<const Surface>& shared, const ReadOptions& options) {
  const Surface& surface = *shared;
  problem.dimensions = 2;
  problem.shape = {surface[0].size(), surface[1].size(), 1};
  problem.coordinates = {surface[0].coordinate, surface[1].coordinate};
  problem.unit_area = surface.largest_area();
  problem.g_factor =
      computed_array(problem.source + ": the cell area",
                     [shared, unit = *problem.unit_area](Index3 cell) { return shared->area(cell) / unit; });
  problem.boundaries = {surface[0].is_closed ? Boundary::wall : Boundary::open,
                        surface[1].is_closed ? Boundary::periodic : Boundary::open};
  const Boundary usual = problem.boundaries[0];
  set_boundaries(problem, options.boundaries);
  if (!surface.is_sphere()) return;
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

Tracer released(const std::string& name, const Release& release, const Problem& problem,
                const std::shared_ptr<const Surface>& surface) {
  if (!surface->is_sphere()) throw InputError(problem.source + ": --release needs a latitude-longitude grid");
  const auto distance_km = [=](Index3 cell) {
    constexpr double radians = std::numbers::pi / 180;
    const double latitude = (*surface)[0].centres[cell[0]] * radians;
    const double north = std::sin((latitude - release.latitude * radians) / 2);
    const double east = std::sin(((*surface)[1].centres[cell[1]] - release.longitude) * radians / 2);
    const double haversine =
        north * north + std::cos(latitude) * std::cos(release.latitude * radians) * east * east;
    return 2 * earth_radius_metres / 1000 * std::asin(std::sqrt(std::clamp(haversine, 0.0, 1.0)));
  };
  double nearest = distance_km({});
  for_each_cell(Box::of(problem.shape), [&](Index3 cell) {
    if (nearest >= release.radius_km) nearest = std::min(nearest, distance_km(cell));
  });
  if (nearest >= release.radius_km) {
    throw InputError(
        fmt::format("{}: the release at {:g}, {:g} covers no cell: the nearest centre is {:.0f} km away",
                    problem.source, release.latitude, release.longitude, nearest));
  }
  const auto bell = [=](Index3 cell) {
    return (1 + std::cos(std::numbers::pi * std::min(1.0, distance_km(cell) / release.radius_km))) / 2;
  };
  return {name, computed_array(name, bell), {{"long_name", "released tracer"}, {"units", "1"}}};
}

Tracer mapped(const std::shared_ptr<CfVariable>& variable, const std::string& name, const Surface& surface,
              const ReadOptions& options) {
  variable->align_with(surface);
  const std::int64_t record = options.tracer_record;
  if (record < 0 || record >= variable->records())
    variable->fail(fmt::format("has {} records; give --tracer-record from 0 to {}", variable->records(),
                               variable->records() - 1));
  const auto read = [=, width = surface[1].size(), warns = options.warns](const Box& slab,
                                                                          std::span<double> values) mutable {
    const std::vector<double> rows = variable->rows(record, slab[0]);
    copy_cells(slab, rows.data(), Layout::dense({{slab[0], {0, width}, {0, 1}}}), values.data(),
               Layout::dense(slab));
    for (double& value : values) {
      if (!std::isnan(value)) continue;
      value = 0;
      if (std::exchange(warns, false)) log::warning("{}: missing values count as 0", variable->name());
    }
  };
  Tracer tracer{name, {variable->name(), read}};
  for (const char* attribute : {"units", "standard_name", "long_name"})
    tracer.attributes.emplace_back(attribute, variable->attribute(attribute));
  return tracer;
}

/// Returns whether any of them has levels.
bool add_tracers(Problem& problem, const Surface& surface, const ReadOptions& options) {
  if (!formats::is_netcdf(*options.input)) {
    const ArrayFile file(*options.input);
    auto names = options.tracers.empty() ? usual_tracers(file.names()) : options.tracers;
    if (names.empty()) names = {"psi"};
    for (const std::string& name : names)
      problem.tracers.push_back({name, file.array(name, problem.trimmed(problem.shape), "like the winds")});
    return false;
  }
  const auto file = std::make_shared<const formats::NetcdfReader>(*options.input);
  auto names = options.tracers.empty() ? usual_tracers(file->names()) : options.tracers;
  const bool takes_all = names.empty();
  for (const auto& stored : file->variables()) {
    const bool is_other = is_wind(*file, stored, 0, options) || is_wind(*file, stored, 1, options) ||
                          stored.name == "cell_area" || file->text(stored, "standard_name") == "cell_area";
    if (takes_all && !is_other && CfVariable::is_map(*file, stored)) names.push_back(stored.name);
  }
  if (names.empty())
    file->fail(fmt::format("has no tracer; it holds {}. Give --tracer or --release",
                           formats::quote_list(file->names())));
  bool has_levels = false;
  for (const std::string& name : names) {
    const auto variable = std::make_shared<CfVariable>(file, file->variable(name), options.level);
    has_levels |= variable->has_levels();
    problem.tracers.push_back(mapped(variable, name, surface, options));
  }
  return has_levels;
}

}  // namespace

Problem read_real_problem(const ReadOptions& options) {
  std::vector<SharedNetcdf> files;
  for (const auto& path : options.winds.empty() ? std::vector{options.input.value()} : options.winds)
    files.push_back(std::make_shared<const formats::NetcdfReader>(path));
  const WindSeries east = find_wind(files, 1, options);
  const std::array series{find_wind(files, 0, options), east};
  const CfVariable& first = *east.maps[0].variable;
  const auto surface = std::make_shared<const Surface>(first.surface());
  for (const WindSeries& component : series) {
    for (const WindMap& map : component.maps) {
      if (map.record == 0) map.variable->align_with(*surface);
    }
  }

  Problem problem{.source = files[0]->name(), .step_seconds = options.step_seconds};
  lay_on(problem, surface, options);
  bool has_levels = first.has_levels();
  if (options.input && options.releases.empty()) has_levels |= add_tracers(problem, *surface, options);
  if (options.level.value_or(0) != 0 && !has_levels)
    first.fail("has just one level, so --level can only be 0");
  for (const Release& release : options.releases) {
    const std::size_t count = problem.tracers.size();
    problem.tracers.push_back(
        released(count == 0 ? "psi" : fmt::format("psi_{}", count), release, problem, surface));
  }
  add_winds(problem, series, surface, options);
  return problem;
}

}  // namespace triga::advect
