#include "apps/advect/readers/cf_coordinates.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apps/advect/readers/units.hpp"
#include "apps/formats/text/text.hpp"

namespace triga::advect {
namespace {

using formats::is_any_of;
using formats::NetcdfReader;
using formats::to_lower;

bool lists(std::string_view list, std::string_view name) {
  while (!list.empty()) {
    if (formats::take_word(list) == name) return true;
  }
  return false;
}

Role geographic_role(const std::string& name) {
  const std::string word = to_lower(name);
  if (is_any_of(word, {"lat", "lats", "latitude", "nav_lat"})) return Role::y;
  return is_any_of(word, {"lon", "lons", "long", "longitude", "nav_lon"}) ? Role::x : Role::other;
}

Role role_by_name(const std::string& name) {
  const std::string word = to_lower(name);
  if (is_any_of(word,
                {"y", "rlat", "grid_latitude", "projection_y_coordinate", "projection_y_angular_coordinate"}))
    return Role::y;
  if (is_any_of(word, {"x", "rlon", "grid_longitude", "projection_x_coordinate",
                       "projection_x_angular_coordinate"}))
    return Role::x;
  return is_any_of(word, {"t", "time", "valid_time"}) ? Role::time : geographic_role(name);
}

Role role_by_units(const Stored& coordinate) {
  const std::string units = to_lower(units_of(coordinate));
  if (units.starts_with("degree")) {
    const std::string_view way =
        std::string_view(units).substr(std::min(units.find_first_not_of("s_ ", 6), units.size()));
    if (way == "north" || way == "n") return Role::y;
    if (way == "east" || way == "e") return Role::x;
  }
  return units.find(" since ") != std::string::npos ? Role::time : Role::other;
}

Role first_known(std::initializer_list<Role> roles) {
  const auto* found = std::ranges::find_if(roles, [](Role role) { return role != Role::other; });
  return found == roles.end() ? Role::other : *found;
}

Role role_of(const Stored& coordinate) {
  return first_known({role_by_units(coordinate), role_by_name(coordinate.text("axis")),
                      role_by_name(coordinate.text("standard_name")), role_by_name(coordinate.name)});
}

/// `Role::y` for a latitude and `Role::x` for a longitude.
Role geographic_role_of(const Stored& stored) {
  return first_known(
      {role_by_units(stored), geographic_role(stored.text("standard_name")), geographic_role(stored.name)});
}

}  // namespace

std::string units_of(const Stored& stored) {
  return stored.text(stored.attribute("units") != nullptr ? "units" : "unit");
}

std::string units_of(const Coordinate& coordinate) {
  return attribute_of(coordinate.attributes, "units");
}

const Stored* coordinate_along(const NetcdfReader& file, const std::string& dimension) {
  const auto lies_along = [&](const Stored& it) {
    return it.dimensions.size() == 1 && it.dimensions[0] == dimension;
  };
  const auto* named = file.find(dimension);
  if (named != nullptr && !lies_along(*named)) named = nullptr;
  // It may only count the cells, beside a latitude or longitude of another name.
  if (named != nullptr && is_any_of(units_of(*named), {"", "1"}) &&
      geographic_role_of(*named) == Role::other) {
    for (const auto& candidate : file.variables()) {
      const Role role = lies_along(candidate) ? role_by_units(candidate) : Role::other;
      if (role == Role::y || role == Role::x) return &candidate;
    }
  }
  if (named != nullptr && role_of(*named) != Role::other) return named;
  // A forecast lies along its lead times, and has the dates in another variable.
  const bool is_lead_time = named != nullptr && duration_unit(units_of(*named));
  for (const auto& candidate : file.variables()) {
    const Role role = lies_along(candidate) ? role_of(candidate) : Role::other;
    if (named == nullptr ? role != Role::other : is_lead_time && role == Role::time) return &candidate;
  }
  return named;
}

std::vector<Role> roles_of(const NetcdfReader& file, const Stored& stored) {
  std::vector<Role> roles;
  for (const std::string& dimension : stored.dimensions) {
    const auto* coordinate = coordinate_along(file, dimension);
    roles.push_back(coordinate != nullptr ? role_of(*coordinate) : role_by_name(dimension));
  }
  return roles;
}

bool has_y_and_x(const std::vector<Role>& roles) {
  return std::ranges::count(roles, Role::y) == 1 && std::ranges::count(roles, Role::x) == 1;
}

bool is_vertical(const NetcdfReader& file, const std::string& dimension) {
  const std::string name = to_lower(dimension);
  for (const std::string_view part :
       {"lev", "depth", "height", "alt", "isobaric", "pres", "layer", "sigma"}) {
    if (name.find(part) != std::string::npos) return true;
  }
  const Stored* coordinate = coordinate_along(file, dimension);
  if (coordinate == nullptr || name == "z") return name == "z";
  return to_lower(coordinate->text("axis")) == "z" || coordinate->attribute("positive") != nullptr ||
         size_in(units_of(*coordinate), "Pa") || length_unit(units_of(*coordinate));
}

bool describes_grid(const NetcdfReader& file, const Stored& stored) {
  return geographic_role_of(stored) != Role::other ||
         std::ranges::any_of(file.variables(), [&](const Stored& it) {
           return lists(
               fmt::format("{} {} {}", it.text("coordinates"), it.text("bounds"), it.text("cell_measures")),
               stored.name);
         });
}

const Stored* scalar_time(const NetcdfReader& file, const Stored& stored) {
  const std::string list = stored.text("coordinates");
  const Stored* found = nullptr;
  for (std::string_view rest = list; !rest.empty();) {
    const auto* it = file.find(formats::take_word(rest));
    if (it == nullptr || !it->shape.empty() || role_of(*it) != Role::time) continue;
    // A forecast also gives the date of its start.
    if (it->text("standard_name") == "forecast_reference_time") continue;
    if (found == nullptr || it->name == "valid_time") found = it;
  }
  return found;
}

std::optional<std::array<const Stored*, 2>> auxiliary_coordinates(const NetcdfReader& file,
                                                                  const Stored& stored) {
  const std::string list = stored.text("coordinates");
  const auto is_shared = [&](const std::string& name) {
    return std::ranges::count(stored.dimensions, name) == 1;
  };
  std::array<const Stored*, 2> found{};
  for (const Stored& it : file.variables()) {
    if (it.dimensions.size() < 2 || !std::ranges::all_of(it.dimensions, is_shared)) continue;
    const Role role = geographic_role_of(it);
    if (role != Role::y && role != Role::x) continue;
    const Stored*& kept = found[role == Role::y ? 0 : 1];
    if (kept == nullptr || lists(list, it.name)) kept = &it;
  }
  if (found[0] == nullptr || found[1] == nullptr || found[0]->dimensions != found[1]->dimensions)
    return std::nullopt;
  return found;
}

Coordinate read_coordinate(const NetcdfReader& file, const Stored& stored) {
  constexpr std::int64_t longest = 1 << 24;
  const std::int64_t length = stored.shape.empty() ? 1 : stored.shape[0];
  if (length > longest)
    file.fail(fmt::format("{} has more than {} values", formats::quote(stored.name), longest));
  Coordinate found{
      stored.name, std::vector<double>(static_cast<std::size_t>(length)), {{"units", units_of(stored)}}};
  file.read(stored, std::vector<std::int64_t>(stored.shape.size()), stored.shape, found.values);
  for (const char* name : {"standard_name", "long_name", "calendar"})
    found.attributes.emplace_back(name, stored.text(name));
  return found;
}

std::string attribute_of(const formats::Attributes& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &formats::Attributes::value_type::first);
  return found == attributes.end() ? "" : found->second;
}

}  // namespace triga::advect
