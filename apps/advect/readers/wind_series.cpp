#include "apps/advect/readers/wind_series.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "apps/advect/readers/units.hpp"
#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"

namespace triga::advect {
namespace {

constexpr std::array directions{"northward", "eastward"};
constexpr std::array flags{"--v-name", "--u-name"};
constexpr std::int64_t most_records = 1 << 24;

struct Component {
  std::vector<WindMap> maps;
  TimeUnit clock;
  formats::Attributes time_attributes;
};

const std::optional<std::string>& chosen_name(int axis, const ReadOptions& options) {
  return axis == 0 ? options.v_name : options.u_name;
}

bool has_usual_name(const Stored& stored, int axis) {
  if (stored.shape.size() < 2) return false;
  const std::string standard_name = stored.text("standard_name");
  const std::string direction = directions[axis];
  const std::string letter = axis == 0 ? "y" : "x";
  for (const std::string& known : {direction + "_wind", direction + "_sea_water_velocity", letter + "_wind",
                                   "sea_water_" + letter + "_velocity"}) {
    if (standard_name == known || stored.name == known) return true;
  }
  const std::string name = formats::to_lower(stored.name);
  return name.starts_with(axis == 0 ? 'v' : 'u') &&
         formats::is_any_of(name.substr(1),
                            {"", "wnd", "wind", "_wind", "a", "as", "10", "10m", "100", "grd", "vel", "o"});
}

/// Such as grid_eastward_wind, surface_eastward_sea_water_velocity or sea_ice_x_velocity.
bool has_related_name(const Stored& stored, int axis) {
  const std::string name = "_" + stored.text("standard_name");
  const auto has = [&](const std::string& part) { return name.find(part) != std::string::npos; };
  return stored.shape.size() > 1 && (has(directions[axis]) || has(axis == 0 ? "_y_" : "_x_")) &&
         (name.ends_with("_wind") || name.ends_with("_velocity")) && !has("_of_");
}

std::vector<std::string> winds_in(const formats::NetcdfReader& file, int axis, const ReadOptions& options) {
  const auto& chosen = chosen_name(axis, options);
  std::vector<std::string> names;
  for (const auto matches : {has_usual_name, has_related_name}) {
    for (const Stored& stored : file.variables()) {
      if (chosen ? stored.name == *chosen : matches(stored, axis)) names.push_back(stored.name);
    }
    if (!names.empty()) break;
  }
  return names;
}

bool holds_wind(const formats::NetcdfReader& file, const ReadOptions& options) {
  return !winds_in(file, 0, options).empty() || !winds_in(file, 1, options).empty();
}

void require_comparable(const TimeUnit& clock, const CfVariable& variable, const TimeUnit& own) {
  if (const std::string cause = mismatch_of(clock, own); !cause.empty())
    variable.fail("has times that cannot be compared with the other winds', as " + cause);
}

void add_maps(Component& component, const std::shared_ptr<CfVariable>& variable, const ReadOptions& options) {
  const Stored& stored = variable->stored();
  const bool is_ignored =
      options.as_first_released &&
      std::ranges::count(stored.attributes, "units", &formats::NetcdfReader::Attribute::name) == 0;
  const std::string units = is_ignored ? "" : units_of(stored);
  const auto unit = speed_unit(units);
  if (!unit)
    variable->fail(fmt::format("is in {}, which is not a known unit of speed", formats::quote(units)));
  const Coordinate time = variable->time().value_or(Coordinate{});
  const TimeUnit clock =
      time_unit(attribute_of(time.attributes, "units"), attribute_of(time.attributes, "calendar"));
  if (clock.seconds > 0 && component.maps.empty()) {
    component.time_attributes = time.attributes;
    component.clock = clock;
  }
  if (clock.seconds > 0) require_comparable(component.clock, *variable, clock);
  if (variable->records() > most_records)
    variable->fail(fmt::format("has more than {} records", most_records));
  for (std::int64_t record = 0; record < variable->records(); ++record) {
    const double seconds = clock.seconds > 0
                               ? clock.origin - component.clock.origin + time.values[record] * clock.seconds
                               : std::numeric_limits<double>::quiet_NaN();
    component.maps.push_back({variable, record, *unit, seconds});
  }
}

void put_in_order(std::vector<WindMap>& maps, int axis, const ReadOptions& options) {
  const auto untimed = std::ranges::find_if(maps, [](const WindMap& map) { return std::isnan(map.seconds); });
  if (untimed == maps.end()) {
    std::ranges::stable_sort(maps, {}, &WindMap::seconds);
    if (const auto twin = std::ranges::adjacent_find(maps, {}, &WindMap::seconds); twin != maps.end()) {
      twin->variable->fail(fmt::format("has in record {} the same time as record {} of {}", twin->record,
                                       twin[1].record, twin[1].variable->name()));
    }
  } else if (maps.front().variable != maps.back().variable) {
    untimed->variable->fail(fmt::format("has no times, and is not the only {} wind", directions[axis]));
  } else if (maps.size() > 1 && !options.steady) {
    untimed->variable->fail("has records without times in a known unit; give --steady to use just one");
  }
}

Component find_component(std::span<const SharedNetcdf> files, int axis, const ReadOptions& options) {
  Component component;
  std::string contents;
  for (const SharedNetcdf& file : files) {
    contents += fmt::format("; {} holds {}", file->name(),
                            file->names().empty() ? "no variables outside groups, which are not read"
                                                  : formats::quote_list(file->names()));
    const std::vector<std::string> names = winds_in(*file, axis, options);
    if (names.size() > 1) {
      file->fail(fmt::format("has several {} winds, {}; choose one with {}", directions[axis],
                             formats::quote_list(names), flags[axis]));
    }
    if (!names.empty())
      add_maps(component, std::make_shared<CfVariable>(file, file->variable(names[0]), options), options);
  }
  if (component.maps.empty()) {
    const auto& chosen = chosen_name(axis, options);
    throw InputError(fmt::format("there is no {} wind{}{}. Add its file with --wind, or name it with {}",
                                 directions[axis], chosen ? " " + formats::quote(*chosen) : "", contents,
                                 flags[axis]));
  }
  put_in_order(component.maps, axis, options);
  return component;
}

void require_same_times(const Component& north, const Component& east) {
  if (!std::isnan(north.maps[0].seconds + east.maps[0].seconds))
    require_comparable(east.clock, *north.maps[0].variable, north.clock);
  const auto differ = [&](const WindMap& v, const WindMap& u) {
    return std::abs(v.seconds + north.clock.origin - u.seconds - east.clock.origin) > 1;
  };
  if (std::ranges::equal(north.maps, east.maps, std::not_fn(differ))) return;
  north.maps[0].variable->fail(fmt::format("has {} records, whose times are not those of the {} of {}",
                                           north.maps.size(), east.maps.size(),
                                           east.maps[0].variable->name()));
}

/// Without coordinates, nothing but the dimensions' names shows that two components lie at different points.
void refuse_staggered(const std::array<WindMap, 2>& maps) {
  const CfVariable& v = *maps[0].variable;
  const CfVariable& u = *maps[1].variable;
  for (int axis = 0; axis < 2; ++axis) {
    if (v.coordinate(axis) || &v.file() != &u.file() || v.dimension(axis) == u.dimension(axis)) continue;
    v.fail(fmt::format("lies along {}, and the eastward wind along {}; staggered grids are not read",
                       formats::quote(v.dimension(axis)), formats::quote(u.dimension(axis))));
  }
}

}  // namespace

bool is_wind(const Stored& stored, const ReadOptions& options) {
  return std::ranges::any_of(std::array{0, 1}, [&](int axis) {
    const auto& chosen = chosen_name(axis, options);
    return stored.name == chosen || (has_usual_name(stored, axis) && !(chosen && options.as_first_released));
  });
}

std::vector<SharedNetcdf> open_winds(ReadOptions& options) {
  if (options.winds.empty()) return {open_netcdf(options.input.value())};
  std::vector<SharedNetcdf> files;
  std::vector<std::filesystem::path> others;
  for (const auto& path : options.winds) {
    const bool is_archive = options.winds.size() > 1 && !formats::is_netcdf(path);
    const SharedNetcdf file = is_archive ? nullptr : open_netcdf(path);
    if (file && holds_wind(*file, options)) {
      files.push_back(file);
    } else {
      others.push_back(path);
    }
  }
  // The search for the winds will list what the files hold.
  if (files.empty()) return {open_netcdf(options.winds[0])};
  if (!others.empty() && !options.input && options.releases.empty()) {
    options.input = others.back();
    others.pop_back();
  }
  if (!others.empty()) {
    find_winds(files, options);
    throw InputError(fmt::format("{}: holds no wind, and cannot be INPUT beside {}", others[0].string(),
                                 options.input ? options.input->string() : "--release"));
  }
  if (!options.input && options.releases.empty()) {
    throw InputError(
        fmt::format("{}: holds a wind, like every file after --wind. Give --release, or name the file of "
                    "the tracers before --wind",
                    files.back()->name()));
  }
  return files;
}

std::optional<WindAxes> axes_of(const Stored& wind) {
  // Files that were converted from GRIB call the winds eastward and northward either way.
  if (const auto flag = wind.numbers("GRIB_uvRelativeToGrid"); !flag.empty())
    return flag[0] == 0 ? WindAxes::earth : WindAxes::grid;
  for (const std::string& words : {wind.text("standard_name"), wind.name, wind.text("long_name")}) {
    std::string name = "_" + formats::to_lower(words) + "_";
    std::ranges::replace_if(
        name, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
    const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
    if (has("_grid_") || has("_x_") || has("_y_")) return WindAxes::grid;
    if (has("eastward") || has("northward")) return WindAxes::earth;
  }
  return std::nullopt;
}

WindSeries find_winds(std::span<const SharedNetcdf> files, const ReadOptions& options) {
  const Component east = find_component(files, 1, options);
  const Component north = find_component(files, 0, options);
  require_same_times(north, east);
  WindSeries series{{}, east.clock, east.time_attributes, options.steady || east.maps.size() == 1};
  for (std::size_t record = 0; record < east.maps.size(); ++record)
    refuse_staggered(series.records.emplace_back(std::array{north.maps[record], east.maps[record]}));
  return series;
}

}  // namespace triga::advect
