#include "apps/advect/readers/cf_surface.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "apps/advect/readers/units.hpp"
#include "apps/formats/text/text.hpp"

namespace triga::advect {
namespace {

using formats::quote;
using formats::to_lower;
using Kind = GridMapping::Kind;

bool says_rotated(const Coordinate& coordinate) {
  return attribute_of(coordinate.attributes, "standard_name").starts_with("grid_l") ||
         to_lower(coordinate.name).starts_with("rl") ||
         to_lower(attribute_of(coordinate.attributes, "long_name")).find("rotated") != std::string::npos;
}

bool says_true_latitude(const Coordinate& y) {
  return !says_rotated(y) && attribute_of(y.attributes, "standard_name") == "latitude";
}

std::optional<GridMapping> mapping_of(const CfVariable& variable) {
  const Coordinate& y = variable.coordinate(0).value();
  const Coordinate& x = variable.coordinate(1).value();
  const bool is_geographic = is_in_degrees(y) && !says_rotated(y);
  const bool is_named = !variable.stored().text("grid_mapping").empty();
  const auto found = find_grid_mappings(variable.file(), variable.stored(), x.name);
  if (found.size() > 1 && !is_geographic)
    variable.fail("has no grid_mapping attribute to say which of the file's mappings is its own");
  if (found.size() != 1) return std::nullopt;
  GridMapping mapping = read_grid_mapping(variable.file(), *found[0], units_of(x), is_geographic);
  // A file that was interpolated to latitude and longitude often keeps the mapping of its source.
  const bool points_north = is_geographic && to_lower(units_of(y)).ends_with("north");
  const bool is_stale =
      mapping.kind == Kind::projected
          ? is_geographic
          : mapping.kind == Kind::rotated && (says_true_latitude(y) || (!is_named && points_north));
  if (is_stale) return std::nullopt;
  return mapping;
}

SurfaceAxis axis_in_degrees(const CfVariable& variable, int axis, bool is_rotated,
                            const ReadOptions& options) {
  Coordinate coordinate = variable.coordinate(axis).value();
  const std::string name = axis == 0 ? "latitude" : "longitude";
  coordinate.attributes = {{"units", is_rotated  ? "degrees"
                                     : axis == 0 ? "degrees_north"
                                                 : "degrees_east"},
                           {"standard_name", is_rotated ? "grid_" + name : name},
                           {"axis", axis == 0 ? "Y" : "X"}};
  return {variable.file().name(), coordinate,
          axis == 0 ? SurfaceAxis::Kind::latitude : SurfaceAxis::Kind::longitude, 1,
          !options.as_first_released};
}

SurfaceAxis axis_in_metres(const CfVariable& variable, int axis, double mapping_unit) {
  Coordinate coordinate = variable.coordinate(axis).value();
  const double metres = length_unit(units_of(coordinate)).value_or(mapping_unit);
  if (metres == 0) {
    variable.fail(fmt::format("lies along {}, whose unit {} is not degrees or a length", coordinate.name,
                              quote(units_of(coordinate))));
  }
  coordinate.attributes.emplace_back("axis", axis == 0 ? "Y" : "X");
  return {variable.file().name(), coordinate, SurfaceAxis::Kind::length, metres, false};
}

/// The cells' latitudes and longitudes, unless they are a placeholder, as on an idealised model's plane.
std::vector<Place> usable_centres(const CfVariable& variable) {
  std::vector<Place> centres = variable.centres();
  const auto is_like_first = [&](Place it) {
    return it.latitude == centres[0].latitude && it.longitude == centres[0].longitude;
  };
  if (std::ranges::all_of(centres, is_like_first)) return {};
  if (!std::ranges::all_of(
          centres, [](Place it) { return std::abs(it.latitude) < 90.001 && !std::isnan(it.longitude); }))
    variable.fail("has no grid_mapping, and the latitudes or longitudes of some cells are missing");
  return centres;
}

/// Whether the file gives its cells other latitudes or longitudes than its axes in degrees do.
bool lies_elsewhere(const CfVariable& variable) {
  const std::vector<Place> centres = variable.centres();
  const auto& ys = variable.coordinate(0)->values;
  const auto& xs = variable.coordinate(1)->values;
  if (ys.size() < 2) return false;
  const double step = std::abs(ys[1] - ys[0]);
  for (std::size_t cell = 0; cell < centres.size(); ++cell) {
    const auto [latitude, longitude] = centres[cell];
    if (std::abs(latitude - ys[cell / xs.size()]) > step ||
        std::abs(std::remainder(longitude - xs[cell % xs.size()], 360)) > step)
      return true;
  }
  return false;
}

void require_coordinates(const CfVariable& variable) {
  const auto& y = variable.coordinate(0);
  const bool has_roles = has_y_and_x(roles_of(variable.file(), variable.stored()));
  const bool has_centres = auxiliary_coordinates(variable.file(), variable.stored()).has_value();
  if (y && variable.coordinate(1)) {
    const bool has_mapping =
        !find_grid_mappings(variable.file(), variable.stored(), variable.coordinate(1)->name).empty();
    if (has_centres ? is_in_degrees(*y) || length_unit(units_of(*y)) || (has_roles && has_mapping)
                    : has_roles)
      return;
  }
  if (has_centres)
    variable.fail("is on a curvilinear grid, which is not read; interpolate it to latitude and longitude");
  variable.fail(
      fmt::format("lies along {}, which are not latitude and longitude, or y and x, each with its values",
                  formats::quote_list(variable.stored().dimensions)));
}

bool same_attributes(const Stored& one, const Stored& other) {
  return std::ranges::equal(one.attributes, other.attributes, [](const auto& a, const auto& b) {
    return a.name == b.name && a.text == b.text && a.numbers == b.numbers;
  });
}

void require_same_place(const CfVariable& variable, const Surface& surface) {
  if (!surface.curvilinear() || !variable.coordinate(0) || !variable.coordinate(1)) return;
  const auto found = find_grid_mappings(variable.file(), variable.stored(), variable.coordinate(1)->name);
  if (found.size() != 1 || (surface.mapping() && same_attributes(*found[0], surface.mapping()->stored)))
    return;
  const auto own = mapping_of(variable);
  if (!own || !own->locate) return;
  for (const Index3& cell : {Index3{}, Index3{surface[0].size() - 1, surface[1].size() - 1, 0}}) {
    const Place place = own->locate(surface[0].centres[cell[0]], surface[1].centres[cell[1]]);
    const double apart_km = surface.earth().distance_km(place, surface.place(cell));
    if (1000 * apart_km > std::sqrt(surface.metrics().area(cell)) / 2)
      variable.fail(
          fmt::format("has a grid_mapping that puts it {:.3g} km from the eastward wind", apart_km));
  }
}

/// Files may count their levels from opposite ends.
void require_same_level(const CfVariable& variable, const CfVariable& wind) {
  const auto [own, wanted] = std::pair(variable.level(), wind.level());
  if (!own || !wanted) return;
  const std::string units = units_of(*own);
  const std::string wanted_units = units_of(*wanted);
  const auto size = size_in(units, wanted_units);
  if (!size || std::abs(own->values[0] * *size - wanted->values[0]) <= 1e-3 * std::abs(wanted->values[0]))
    return;
  variable.fail(fmt::format(
      "has that --level at {:g} {}, and {} at {:g} {}; put the files' levels in the same order, "
      "or pick from each with --select",
      own->values[0], formats::quote(units), wind.name(), wanted->values[0], formats::quote(wanted_units)));
}

}  // namespace

Surface surface_of(const CfVariable& variable, const ReadOptions& options) {
  require_coordinates(variable);
  const bool is_mapped = !options.as_first_released;
  const Coordinate& y = *variable.coordinate(0);
  auto mapping = is_mapped ? mapping_of(variable) : std::nullopt;
  const bool is_located = mapping && mapping->locate;
  const bool is_projected = mapping && mapping->kind == Kind::projected;
  const auto has_degrees = [&](int axis) {
    const Coordinate& along = *variable.coordinate(axis);
    return is_in_degrees(along) || (mapping && !is_projected && units_of(along).empty());
  };
  const bool is_angular = has_degrees(0);
  if (has_degrees(1) != is_angular) variable.fail("has one coordinate in degrees, and one that is not");
  if (is_located && is_angular == is_projected)
    variable.fail(fmt::format("lies along {}, whose unit {} does not suit its grid mapping", y.name,
                              quote(units_of(y))));

  const bool is_rotated =
      is_mapped && is_angular && (is_located || says_rotated(y) || lies_elsewhere(variable));
  const bool lacks_mapping = is_mapped && !is_located && (is_rotated || !is_angular);
  std::vector<Place> centres = lacks_mapping ? usable_centres(variable) : std::vector<Place>();
  if (const std::string named = variable.stored().text("grid_mapping"); lacks_mapping && centres.empty()) {
    if (!mapping && !named.empty())
      variable.fail(fmt::format("names the grid_mapping {}, which is not in the file", quote(named)));
    if (is_rotated)
      variable.fail("is on a grid with a rotated pole, but has no grid_mapping that gives the pole");
  }
  const auto axis = [&](int index) {
    return is_angular ? axis_in_degrees(variable, index, is_rotated, options)
                      : axis_in_metres(variable, index, mapping ? mapping->unit : 0);
  };
  SurfaceAxes axes{axis(0), axis(1)};
  if (!centres.empty()) {
    const auto width = std::ssize(variable.coordinate(1)->values);
    const std::vector<std::int64_t> columns = axes[1].stored_order();
    std::vector<Place> ordered;
    for_each_cell(Box::of({axes[0].size(), axes[1].size(), 1}),
                  [&](Index3 cell) { ordered.push_back(centres[cell[0] * width + columns[cell[1]]]); });
    centres = std::move(ordered);
  }
  Surface surface(std::move(axes), std::move(mapping), std::move(centres));
  if (!(surface.metrics().largest_area() > 0))
    variable.fail("has no cell that its grid mapping puts on the Earth");
  return surface;
}

void put_on(const Surface& surface, CfVariable& variable, const CfVariable& wind) {
  variable.align_with(surface);
  require_same_place(variable, surface);
  require_same_level(variable, wind);
}

}  // namespace triga::advect
