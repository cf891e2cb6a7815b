#include "apps/advect/readers/cf_variable.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "apps/advect/readers/units.hpp"
#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"

namespace triga::advect {
namespace {

using formats::NetcdfReader;
using formats::quote;
using formats::to_lower;

/// Rather than the cells' numbers.
bool has_unit(const std::optional<Coordinate>& coordinate) {
  if (!coordinate) return false;
  const std::string units = units_of(*coordinate);
  return is_in_degrees(*coordinate) || length_unit(units) || units.starts_with("rad");
}

/// The values along `axis` of a map that does not change along the other; empty if it does.
template <class Value>
std::vector<double> profile_along(int axis, const Index3& shape, Value value_at) {
  std::vector<double> profile;
  double smallest_step = 360;
  for (Index3 cell{}; cell[axis] < shape[axis]; ++cell[axis]) {
    const double value = value_at(cell);
    if (!profile.empty()) smallest_step = std::min(smallest_step, std::abs(value - profile.back()));
    profile.push_back(value);
  }
  bool is_same = smallest_step > 0;
  for_each_cell(Box::of(shape), [&](Index3 cell) {
    is_same &= std::abs(value_at(cell) - profile[cell[axis]]) <= SurfaceAxis::tolerance * smallest_step;
  });
  return is_same ? profile : std::vector<double>();
}

}  // namespace

bool is_in_degrees(const Coordinate& coordinate) {
  const std::string units = to_lower(units_of(coordinate));
  const std::string name = to_lower(coordinate.name);
  return units.starts_with("deg") || (units.empty() && (name.starts_with('l') || name.starts_with("rl")));
}

bool CfVariable::is_map(const NetcdfReader& file, const Stored& stored) {
  return has_y_and_x(roles_of(file, stored)) || auxiliary_coordinates(file, stored);
}

CfVariable::CfVariable(SharedNetcdf file, const Stored& stored, const ReadOptions& options)
    : file_(std::move(file)), stored_(&stored), first_(stored.shape.size()) {
  if (stored.shape.size() < 2) fail("is not a map: it has fewer than two dimensions");
  if (const auto empty = std::ranges::find(stored.shape, 0); empty != stored.shape.end())
    fail(fmt::format("is empty along {}", quote(stored.dimensions[empty - stored.shape.begin()])));
  const auto roles = roles_of(*file_, stored);
  find_map_axes(roles, !options.as_first_released);
  choose_indices(roles, options);
}

void CfVariable::find_map_axes(const std::vector<Role>& roles, bool uses_centres) {
  const auto& dimensions = stored_->dimensions;
  const auto auxiliary = uses_centres ? auxiliary_coordinates(*file_, *stored_) : std::nullopt;
  for (int axis = 0; axis < 2; ++axis) {
    map_axes_[axis] = roles.size() - 2 + axis;
    if (has_y_and_x(roles)) {
      map_axes_[axis] = std::ranges::find(roles, axis == 0 ? Role::y : Role::x) - roles.begin();
    } else if (auxiliary) {
      map_axes_[axis] =
          std::ranges::find(dimensions, (*auxiliary)[0]->dimensions.end()[axis - 2]) - dimensions.begin();
    }
    if (const Stored* along = coordinate_along(*file_, dimension(axis)))
      coordinates_[axis] = read_coordinate(*file_, *along);
  }
  if (auxiliary && !std::ranges::all_of(coordinates_, has_unit)) separate_centres();
}

/// A latitude-longitude grid may give its coordinates for every cell.
void CfVariable::separate_centres() {
  const std::vector<Place> places = centres();
  if (places.empty()) return;
  const auto names = auxiliary_coordinates(*file_, *stored_).value();
  const Index3 shape{length(0), length(1), 1};
  const auto place = [&](Index3 cell) { return places[cell[0] * shape[1] + cell[1]]; };
  for (const int north : {0, 1}) {
    const auto latitudes = profile_along(north, shape, [&](Index3 cell) { return place(cell).latitude; });
    const auto longitudes =
        profile_along(1 - north, shape, [&](Index3 cell) { return place(cell).longitude; });
    if (latitudes.empty() || longitudes.empty()) continue;
    coordinates_ = {
        Coordinate{names[0]->name, latitudes, {{"units", "degrees_north"}, {"standard_name", "latitude"}}},
        Coordinate{names[1]->name, longitudes, {{"units", "degrees_east"}, {"standard_name", "longitude"}}}};
    if (north == 1) std::swap(map_axes_[0], map_axes_[1]);
    return;
  }
}

std::vector<Place> CfVariable::centres() const {
  constexpr std::int64_t most_cells = std::int64_t{1} << 31;
  const auto auxiliary = auxiliary_coordinates(*file_, *stored_);
  if (!auxiliary) return {};
  const Stored& latitude = *(*auxiliary)[0];
  const auto own = std::span(latitude.dimensions).last(2);
  if (!std::ranges::is_permutation(own, std::array{dimension(0), dimension(1)})) return {};
  if (length(0) > most_cells / length(1)) fail(fmt::format("has more than {} cells", most_cells));

  std::vector<std::int64_t> counts = latitude.shape;
  std::fill(counts.begin(), counts.end() - 2, 1);
  std::vector<std::int64_t> last(counts.size());
  std::ranges::transform(latitude.shape, counts, last.begin(), std::minus());
  std::array<std::vector<double>, 2> values;
  std::vector<double> later(static_cast<std::size_t>(length(0) * length(1)));
  for (int axis = 0; axis < 2; ++axis) {
    values[axis].resize(later.size());
    file_->read(*(*auxiliary)[axis], std::vector<std::int64_t>(counts.size()), counts, values[axis]);
    if (std::ranges::max(last) == 0) continue;
    file_->read(*(*auxiliary)[axis], last, counts, later);
    if (later != values[axis])
      fail(fmt::format("is on a grid that moves along {}", quote(latitude.dimensions[0])));
  }
  std::vector<Place> places;
  for_each_cell(Box::of({length(0), length(1), 1}), [&](Index3 cell) {
    const std::int64_t at =
        own[0] == dimension(0) ? cell[0] * length(1) + cell[1] : cell[1] * length(0) + cell[0];
    places.push_back({values[0][at], values[1][at]});
  });
  return places;
}

void CfVariable::choose_indices(const std::vector<Role>& roles, const ReadOptions& options) {
  std::vector<std::size_t> open_axes;
  for (std::size_t axis = 0; axis < roles.size(); ++axis) {
    const std::string& name = stored_->dimensions[axis];
    std::int64_t count = stored_->shape[axis];
    const bool is_of_map = std::ranges::count(map_axes_, axis) > 0;
    if (const auto selected = options.selections.find(name); selected != options.selections.end()) {
      if (is_of_map) fail(fmt::format("is a map along {}, so --select cannot pick from that", quote(name)));
      if (selected->second < 0 || selected->second >= count)
        fail(fmt::format("has {} values along {}; give --select an index from 0 to {}", count, quote(name),
                         count - 1));
      first_[axis] = selected->second;
      count = 1;
    }
    if (is_of_map) continue;
    if (roles[axis] == Role::time && records_ == 1) {
      time_axis_ = axis;
      records_ = count;
    } else if (count > 1 && name == "expver" && !options.as_first_released) {
      version_axis_ = axis;
    } else if (count > 1) {
      open_axes.push_back(axis);
    }
  }
  if (!open_axes.empty()) choose_level(open_axes, options.level);
}

/// `axes` have several values, and no index yet.
void CfVariable::choose_level(std::vector<std::size_t> axes, std::optional<std::int64_t> level) {
  const auto& names = stored_->dimensions;
  const auto vertical =
      std::ranges::find_if(axes, [&](std::size_t axis) { return is_vertical(*file_, names[axis]); });
  const bool is_lone = axes.size() == 1 && level;
  if (vertical != axes.end() || is_lone) {
    const std::size_t axis = is_lone ? axes[0] : *vertical;
    std::erase(axes, axis);
    level_axis_ = axis;
    const std::int64_t count = stored_->shape[axis];
    if (!level || *level < 0 || *level >= count)
      fail(fmt::format("has {} levels along {}; give --level from 0 to {}", count, quote(names[axis]),
                       count - 1));
    first_[axis] = *level;
  }
  std::string counts;
  std::string flags;
  for (const std::size_t axis : axes) {
    counts += fmt::format("{}{} values along {}", counts.empty() ? "" : " and ", stored_->shape[axis],
                          quote(names[axis]));
    flags += fmt::format(" --select {}=0", names[axis]);
  }
  if (!axes.empty()) fail(fmt::format("has {}; choose with an index, as in{}", counts, flags));
}

std::string CfVariable::name() const {
  return fmt::format("{}: variable {}", file_->name(), quote(stored_->name));
}

void CfVariable::fail(std::string_view cause) const {
  throw InputError(fmt::format("{} {}", name(), cause));
}

std::optional<Coordinate> CfVariable::level() const {
  const Stored* stored = level_axis_ ? coordinate_along(*file_, stored_->dimensions[*level_axis_]) : nullptr;
  if (stored == nullptr) return std::nullopt;
  Coordinate levels = read_coordinate(*file_, *stored);
  levels.values = {levels.values[first_[*level_axis_]]};
  return levels;
}

std::optional<Coordinate> CfVariable::time() const {
  const Stored* stored =
      time_axis_ ? coordinate_along(*file_, stored_->dimensions[*time_axis_]) : scalar_time(*file_, *stored_);
  if (stored == nullptr) return std::nullopt;
  Coordinate time = read_coordinate(*file_, *stored);
  if (time_axis_ && records_ == 1) time.values = {time.values[first_[*time_axis_]]};
  return time;
}

void CfVariable::align_with(const Surface& surface) {
  for (int axis = 0; axis < 2; ++axis) {
    const SurfaceAxis& wanted = surface[axis];
    const auto& values = wanted.coordinate.values;
    const auto& own = coordinates_[axis];
    if (own) {
      const auto metres = surface.is_in_degrees() ? std::nullopt : length_unit(units_of(*own));
      places_[axis] = wanted.match(own->values, metres.value_or(wanted.unit));
    } else if (length(axis) == wanted.size()) {
      places_[axis] = wanted.stored_order();
    }
    if (!places_[axis].empty()) continue;
    fail(
        fmt::format("is not on the grid of the eastward wind: its {} has {} values{}, and the wind's {} has "
                    "{} from {:g} to "
                    "{:g}. All must be at the same points, and staggered grids are not read",
                    dimension(axis), length(axis),
                    own ? fmt::format(" from {:g} to {:g}", own->values.front(), own->values.back()) : "",
                    wanted.coordinate.name, values.size(), values.front(), values.back()));
  }
}

std::vector<double> CfVariable::rows(std::int64_t record, IndexRange rows) const {
  const auto wanted = std::span(places_[0]).subspan(rows.begin, rows.size());
  const auto [lowest, highest] = std::ranges::minmax(wanted);
  const std::int64_t height = highest - lowest + 1;
  const std::int64_t width = length(1);
  std::vector<std::int64_t> first = first_;
  std::vector<std::int64_t> counts(first.size(), 1);
  if (time_axis_) first[*time_axis_] += record;
  first[map_axes_[0]] = lowest;
  counts[map_axes_[0]] = height;
  counts[map_axes_[1]] = width;
  std::vector<double> block(static_cast<std::size_t>(height * width));
  file_->read(*stored_, first, counts, block);
  while (version_axis_ && ++first[*version_axis_] < stored_->shape[*version_axis_]) {
    std::vector<double> other(block.size());
    file_->read(*stored_, first, counts, other);
    std::ranges::transform(block, other, block.begin(),
                           [](double a, double b) { return std::isnan(a) ? b : a; });
  }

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
