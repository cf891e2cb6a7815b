#include "apps/advect/readers/cf_variable.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "apps/advect/readers/units.hpp"
#include "apps/formats/text.hpp"
#include "runtime/error.hpp"

namespace triga::advect {
namespace {

using formats::NetcdfReader;
using formats::quote;
using formats::to_lower;

enum class Role : std::uint8_t { y, x, time, other };

bool is_any(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

Role role_by_name(const std::string& name) {
  const std::string word = to_lower(name);
  if (is_any(word, {"lat", "lats", "latitude", "y", "projection_y_coordinate"})) return Role::y;
  if (is_any(word, {"lon", "lons", "long", "longitude", "x", "projection_x_coordinate"})) return Role::x;
  return is_any(word, {"t", "time", "valid_time"}) ? Role::time : Role::other;
}

Role role_of(const NetcdfReader& file, const CfVariable::Stored& coordinate) {
  const std::string units = to_lower(file.text(coordinate, "units"));
  if (units.starts_with("degree") && (units.ends_with("north") || units.ends_with('n'))) return Role::y;
  if (is_any(units, {"degrees_east", "degree_east", "degrees_e", "degree_e", "degreese", "degreee"}))
    return Role::x;
  if (units.find(" since ") != std::string::npos) return Role::time;
  for (const auto& word :
       {file.text(coordinate, "axis"), file.text(coordinate, "standard_name"), coordinate.name}) {
    if (role_by_name(word) != Role::other) return role_by_name(word);
  }
  return Role::other;
}

const CfVariable::Stored* coordinate_along(const NetcdfReader& file, const std::string& dimension) {
  const auto lies_along = [&](const CfVariable::Stored& it) {
    return it.dimensions == std::vector{dimension};
  };
  const auto* named = file.find(dimension);
  if (named != nullptr && !lies_along(*named)) named = nullptr;
  if (named != nullptr && role_of(file, *named) != Role::other) return named;
  // A forecast lies along its lead times, and has the dates in another variable.
  const bool is_lead_time = named != nullptr && time_unit(file.text(*named, "units"), "").seconds > 0;
  for (const auto& candidate : file.variables()) {
    const Role role = lies_along(candidate) ? role_of(file, candidate) : Role::other;
    if (named == nullptr ? role != Role::other : is_lead_time && role == Role::time) return &candidate;
  }
  return named;
}

/// The date of a variable that has no time dimension. A forecast also gives the date of its start.
const CfVariable::Stored* scalar_time(const NetcdfReader& file, const CfVariable::Stored& stored) {
  const std::string list = file.text(stored, "coordinates");
  const CfVariable::Stored* found = nullptr;
  for (std::string_view rest = list; !rest.empty();) {
    const auto* it = file.find(formats::take_word(rest));
    if (it == nullptr || !it->shape.empty() || role_of(file, *it) != Role::time) continue;
    if (file.text(*it, "standard_name") == "forecast_reference_time") continue;
    if (found == nullptr || it->name == "valid_time") found = it;
  }
  return found;
}

Coordinate read_coordinate(const NetcdfReader& file, const CfVariable::Stored& stored) {
  const auto length = static_cast<std::size_t>(stored.shape.empty() ? 1 : stored.shape[0]);
  Coordinate found{stored.name, std::vector<double>(length)};
  file.read(stored, std::vector<std::int64_t>(stored.shape.size()), stored.shape, found.values);
  for (const char* name : {"units", "standard_name", "long_name", "calendar"})
    found.attributes.emplace_back(name, file.text(stored, name));
  return found;
}

std::vector<Role> roles_of(const NetcdfReader& file, const CfVariable::Stored& stored) {
  std::vector<Role> roles;
  for (const std::string& dimension : stored.dimensions) {
    const auto* coordinate = coordinate_along(file, dimension);
    roles.push_back(coordinate != nullptr ? role_of(file, *coordinate) : role_by_name(dimension));
  }
  return roles;
}

}  // namespace

std::string attribute_of(const Coordinate& coordinate, std::string_view name) {
  const auto found = std::ranges::find(coordinate.attributes, name, &formats::Attributes::value_type::first);
  return found == coordinate.attributes.end() ? "" : found->second;
}

bool CfVariable::is_map(const NetcdfReader& file, const Stored& stored) {
  const auto roles = roles_of(file, stored);
  return std::ranges::count(roles, Role::y) == 1 && std::ranges::count(roles, Role::x) == 1;
}

CfVariable::CfVariable(SharedNetcdf file, const Stored& stored, std::optional<std::int64_t> level)
    : file_(std::move(file)), stored_(&stored), first_(stored.shape.size()) {
  auto roles = roles_of(*file_, stored);
  if (roles.size() < 2) fail("is not a map: it has fewer than two dimensions");
  if (!is_map(*file_, stored)) std::ranges::copy(std::array{Role::y, Role::x}, roles.end() - 2);
  for (std::size_t axis = 0; axis < roles.size(); ++axis) {
    const std::int64_t length = stored.shape[axis];
    const std::string dimension = quote(stored.dimensions[axis]);
    if (length == 0) fail(fmt::format("is empty along {}", dimension));
    if (roles[axis] == Role::y || roles[axis] == Role::x) {
      map_axes_[roles[axis] == Role::y ? 0 : 1] = axis;
    } else if (roles[axis] == Role::time && (!time_axis_ || records() == 1)) {
      time_axis_ = axis;
    } else if (length > 1) {
      if (std::exchange(has_levels_, true))
        fail(fmt::format("has the dimension {} besides its levels", dimension));
      if (!level || *level < 0 || *level >= length)
        fail(fmt::format("has {} levels along {}; give --level from 0 to {}", length, dimension, length - 1));
      first_[axis] = *level;
    }
  }
}

std::string CfVariable::name() const {
  return fmt::format("{}: variable {}", file_->name(), quote(stored_->name));
}

void CfVariable::fail(std::string_view cause) const {
  throw InputError(fmt::format("{} {}", name(), cause));
}

std::optional<Coordinate> CfVariable::coordinate(std::size_t axis) const {
  constexpr std::int64_t longest = 1 << 24;
  const Stored* stored = coordinate_along(*file_, stored_->dimensions[axis]);
  if (stored == nullptr) return std::nullopt;
  if (stored->shape[0] > longest)
    fail(fmt::format("has more than {} values along {}", longest, quote(stored->name)));
  return read_coordinate(*file_, *stored);
}

std::optional<Coordinate> CfVariable::time() const {
  if (time_axis_) return coordinate(*time_axis_);
  const Stored* scalar = scalar_time(*file_, *stored_);
  return scalar != nullptr ? std::optional(read_coordinate(*file_, *scalar)) : std::nullopt;
}

Surface CfVariable::surface() const {
  std::array<Coordinate, 2> axes;
  std::array<double, 2> metres{};
  for (int axis = 0; axis < 2; ++axis) {
    const auto found = coordinate(map_axes_[axis]);
    if (!found || !is_map(*file_, *stored_)) {
      fail(
          fmt::format("lies along {}, which are not latitude and longitude, or y and x, each with its values",
                      formats::quote_list(stored_->dimensions)));
    }
    if (attribute_of(*found, "standard_name").starts_with("grid_")) fail("is on a grid with a rotated pole");
    const std::string units = to_lower(attribute_of(*found, "units"));
    if (units.starts_with("deg") || (units.empty() && to_lower(found->name).starts_with('l'))) {
      axes[axis].attributes = {{"units", axis == 0 ? "degrees_north" : "degrees_east"},
                               {"standard_name", axis == 0 ? "latitude" : "longitude"}};
    } else {
      metres[axis] = units == "km" || units.starts_with("kilomet") ? 1000
                     : units == "m" || units.starts_with("met")    ? 1
                                                                   : 0;
      if (metres[axis] == 0)
        fail(fmt::format("lies along {}, whose unit {} is not degrees, m or km", found->name, quote(units)));
      axes[axis].attributes = found->attributes;
    }
    axes[axis].name = found->name;
    axes[axis].values = found->values;
    axes[axis].attributes.emplace_back("axis", axis == 0 ? "Y" : "X");
  }
  return {file_->name(), axes[0], axes[1], metres};
}

void CfVariable::align_with(const Surface& surface) {
  for (int axis = 0; axis < 2; ++axis) {
    const auto& wanted = surface[axis].coordinate.values;
    const std::int64_t length = stored_->shape[map_axes_[axis]];
    const auto own = coordinate(map_axes_[axis]);
    if (own || length == std::ssize(wanted)) places_[axis] = surface.match(axis, own ? own->values : wanted);
    if (!places_[axis].empty()) continue;
    fail(
        fmt::format("is not on the grid of the eastward wind: its {} has {} values{}, and the wind's {} has "
                    "{} from {:g} to {:g}",
                    stored_->dimensions[map_axes_[axis]], length,
                    own ? fmt::format(" from {:g} to {:g}", own->values.front(), own->values.back()) : "",
                    surface[axis].coordinate.name, wanted.size(), wanted.front(), wanted.back()));
  }
}

std::vector<double> CfVariable::rows(std::int64_t record, IndexRange rows) const {
  const auto wanted = std::span(places_[0]).subspan(rows.begin, rows.size());
  const auto [lowest, highest] = std::ranges::minmax(wanted);
  const std::int64_t height = highest - lowest + 1;
  const std::int64_t width = stored_->shape[map_axes_[1]];
  std::vector<std::int64_t> first = first_;
  std::vector<std::int64_t> counts(first.size(), 1);
  if (time_axis_) first[*time_axis_] = record;
  first[map_axes_[0]] = lowest;
  counts[map_axes_[0]] = height;
  counts[map_axes_[1]] = width;
  std::vector<double> block(static_cast<std::size_t>(height * width));
  file_->read(*stored_, first, counts, block);

  const bool y_first = map_axes_[0] < map_axes_[1];
  std::vector<double> values;
  values.reserve(wanted.size() * places_[1].size());
  for (const std::int64_t row : wanted) {
    for (const std::int64_t column : places_[1])
      values.push_back(block[y_first ? (row - lowest) * width + column : column * height + row - lowest]);
  }
  return values;
}

}  // namespace triga::advect
