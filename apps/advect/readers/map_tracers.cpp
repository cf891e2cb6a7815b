#include "apps/advect/readers/map_tracers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "apps/advect/readers/array_file.hpp"
#include "apps/advect/readers/tracer_form.hpp"
#include "apps/advect/readers/units.hpp"
#include "apps/advect/readers/wind_series.hpp"
#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"

namespace triga::advect {
namespace {

bool is_mask(const Stored& stored) {
  const std::string name = formats::to_lower(stored.name);
  return name == "lsm" || name.ends_with("mask") || name.starts_with("mask_") ||
         stored.text("standard_name").ends_with("_mask") || stored.attribute("flag_meanings") != nullptr;
}

bool is_terrain(const Stored& stored) {
  const std::string name = stored.text("standard_name");
  return name == "surface_altitude" || name == "surface_geopotential" || name.starts_with("sea_floor_depth");
}

/// Also the vertical wind, which may be a change of pressure.
bool is_velocity(const Stored& stored) {
  const std::string units = units_of(stored);
  return !units.empty() && (speed_unit(units) || size_in(units, "Pa/s"));
}

bool is_tracer(const formats::NetcdfReader& file, const Stored& stored, const ReadOptions& options) {
  if (is_wind(stored, options) || stored.name == "cell_area" || stored.text("standard_name") == "cell_area" ||
      !CfVariable::is_map(file, stored))
    return false;
  return options.as_first_released ||
         !(is_mask(stored) || is_terrain(stored) || is_velocity(stored) || describes_grid(file, stored));
}

std::vector<double> read_whole(const Array& array, const Index3& shape) {
  std::vector<double> whole(static_cast<std::size_t>(Box::of(shape).size()));
  for (const Box& slab : slabs_of(shape, array.fortran_order)) {
    std::vector<double> values(static_cast<std::size_t>(slab.size()));
    array.read(slab, values);
    copy_cells(slab, values.data(), Layout::dense(slab), whole.data(), Layout::dense(Box::of(shape)));
  }
  return whole;
}

/// An array has its columns like the wind's file, unless it comes with their coordinates, as the output does.
std::vector<std::int64_t> columns_in(const ArrayFile& file, const SurfaceAxis& axis) {
  const std::string& name = axis.coordinate.name;
  if (axis.first_stored == 0 || !file.contains(name)) return axis.stored_order();
  const auto columns =
      axis.match(read_whole(file.array(name, {axis.size()}, "like the winds"), {axis.size(), 1, 1}), 1);
  return columns.empty() ? axis.stored_order() : columns;
}

}  // namespace

std::vector<std::shared_ptr<CfVariable>> find_tracers(const SharedNetcdf& file, const ReadOptions& options) {
  auto names = options.tracers.empty() ? usual_tracers(file->names()) : options.tracers;
  const bool takes_all = names.empty();
  for (const Stored& stored : file->variables()) {
    if (takes_all && is_tracer(*file, stored, options)) names.push_back(stored.name);
  }
  if (names.empty())
    file->fail(fmt::format("has no tracer; it holds {}. Give --tracer or --release",
                           formats::quote_list(file->names())));
  std::vector<std::shared_ptr<CfVariable>> variables;
  variables.reserve(names.size());
  for (const std::string& name : names)
    variables.push_back(std::make_shared<CfVariable>(file, file->variable(name), options));
  return variables;
}

MapTracer netcdf_tracer(const std::shared_ptr<CfVariable>& variable, std::int64_t record,
                        const ReadOptions& options) {
  Tracer tracer{variable->stored().name, {variable->name()}};
  describe_tracer(tracer, variable->stored(), options);
  return {tracer, [=](IndexRange rows) { return variable->rows(record, rows); }};
}

std::vector<MapTracer> numpy_tracers(const Surface& surface, const ReadOptions& options) {
  const ArrayFile file(*options.input);
  auto names = options.tracers.empty() ? usual_tracers(file.names()) : options.tracers;
  if (names.empty()) names = {"psi"};
  const Index3 shape = surface.shape();
  std::vector<MapTracer> tracers;
  for (const std::string& name : names) {
    const Array array = file.array(name, {shape[0], shape[1]}, "like the winds");
    // An array in Fortran's order cannot be read by rows.
    const auto whole = std::make_shared<const std::vector<double>>(
        array.fortran_order ? read_whole(array, shape) : std::vector<double>());
    const auto rows = [=, columns = columns_in(file, surface[1])](IndexRange wanted) {
      std::vector<double> stored(static_cast<std::size_t>(wanted.size() * shape[1]));
      if (array.fortran_order) {
        std::copy_n(whole->begin() + wanted.begin * shape[1], stored.size(), stored.begin());
      } else {
        array.read(Box{{wanted, {0, shape[1]}, {0, 1}}}, stored);
      }
      std::vector<double> values;
      for (std::int64_t row = 0; row < wanted.size(); ++row) {
        for (const std::int64_t column : columns) values.push_back(stored[row * shape[1] + column]);
      }
      return values;
    };
    tracers.push_back({{name, {array.name}, {{"units", ""}}}, rows});
  }
  return tracers;
}

std::optional<double> level_of_edges(const MapTracer& map, const Problem& problem, const Land& land) {
  constexpr double negligible = 1e-6;
  const auto is_on_open_edge = [&](Index3 cell, int axis) {
    return problem.boundaries[axis] == Boundary::open &&
           (cell[axis] == 0 || cell[axis] == problem.shape[axis] - 1) &&
           std::ranges::count(problem.polar_rows, cell[0]) == 0;
  };
  if (problem.boundaries[0] != Boundary::open && problem.boundaries[1] != Boundary::open) return std::nullopt;
  constexpr double none = std::numeric_limits<double>::quiet_NaN();
  std::array<double, 2> all{none, none};
  std::array<double, 2> edges{none, none};
  for (const Box& slab : slabs_of(problem.shape)) {
    if (slab[1].begin > 0) continue;
    const std::vector<double> values = map.rows(slab[0]);
    auto next = values.begin();
    for_each_cell(Box{{slab[0], {0, problem.shape[1]}, {0, 1}}}, [&](Index3 cell) {
      double value = *next++;
      if (land.contains(cell)) return;
      if (std::isnan(value) && map.tracer.form == Form::density) value = 0;
      all = {std::fmin(all[0], value), std::fmax(all[1], value)};
      if (is_on_open_edge(cell, 0) || is_on_open_edge(cell, 1))
        edges = {std::fmin(edges[0], value), std::fmax(edges[1], value)};
    });
  }
  return edges[1] - edges[0] <= negligible * (all[1] - all[0]) ? std::optional(edges[0]) : std::nullopt;
}

MapTracer released_tracer(const std::string& name, const Release& release, const Problem& problem,
                          const Land& land) {
  const std::shared_ptr<const Surface> surface = problem.surface;
  if (!surface->is_on_earth())
    throw InputError(problem.source +
                     ": --release needs latitudes and longitudes, or a grid_mapping that gives them");
  const auto distance_km = [=](Index3 cell) {
    return surface->earth().distance_km({release.latitude, release.longitude}, surface->place(cell));
  };
  double nearest = std::numeric_limits<double>::infinity();
  Place place;
  for_each_cell(Box::of(problem.shape), [&](Index3 cell) {
    if (nearest < release.radius_km || land.contains(cell) || !(distance_km(cell) < nearest)) return;
    nearest = distance_km(cell);
    place = surface->place(cell);
  });
  if (nearest >= release.radius_km) {
    throw InputError(
        fmt::format("{}: the release at {:g}, {:g} covers no cell{}: the nearest centre is {:.0f} km away, "
                    "at latitude {:.4g} and "
                    "longitude {:.4g}",
                    problem.source, release.latitude, release.longitude,
                    land.empty() ? "" : " that has a wind", nearest, place.latitude, place.longitude));
  }
  const auto bell = [=](IndexRange rows) {
    std::vector<double> values;
    for_each_cell(Box{{rows, {0, (*surface)[1].size()}, {0, 1}}}, [&](Index3 cell) {
      values.push_back(
          (1 + std::cos(std::numbers::pi * std::min(1.0, distance_km(cell) / release.radius_km))) / 2);
    });
    return values;
  };
  return {{.name = name,
           .values = {name},
           .attributes = {{"units", ""}, {"long_name", release_long_name}},
           .inflow = 0},
          bell};
}

}  // namespace triga::advect
