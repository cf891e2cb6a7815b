#include "apps/advect/readers/wind_series.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "apps/advect/readers/units.hpp"
#include "apps/formats/text.hpp"
#include "runtime/error.hpp"

namespace triga::advect {
namespace {

constexpr std::array directions{"northward", "eastward"};
constexpr std::array flags{"--v-name", "--u-name"};
constexpr std::int64_t most_records = 1 << 24;

const CfVariable::Stored* wind_in(const formats::NetcdfReader& file, int axis, const ReadOptions& options) {
  std::vector<std::string> names;
  for (const auto& stored : file.variables()) {
    if (is_wind(file, stored, axis, options)) names.push_back(stored.name);
  }
  if (names.size() > 1) {
    file.fail(fmt::format("has several {} winds, {}; choose one with {}", directions[axis],
                          formats::quote_list(names), flags[axis]));
  }
  return names.empty() ? nullptr : file.find(names[0]);
}

void add_maps(WindSeries& series, const std::shared_ptr<CfVariable>& variable) {
  const std::string units = variable->attribute("units");
  const auto unit = speed_unit(units);
  if (!unit)
    variable->fail(fmt::format("is in {}, which is not a known unit of speed", formats::quote(units)));
  const Coordinate time = variable->time().value_or(Coordinate{});
  const TimeUnit clock = time_unit(attribute_of(time, "units"), attribute_of(time, "calendar"));
  if (clock.seconds > 0 && series.maps.empty()) {
    series.time_attributes = time.attributes;
    series.time_unit = clock.seconds;
    series.origin = clock.origin;
    series.unread_origin = clock.unread_origin;
  }
  if (clock.seconds > 0) require_known_origins(series, *variable, clock.unread_origin);
  if (variable->records() > most_records)
    variable->fail(fmt::format("has more than {} records", most_records));
  for (std::int64_t record = 0; record < variable->records(); ++record) {
    const double seconds = clock.seconds > 0
                               ? clock.origin - series.origin + time.values[record] * clock.seconds
                               : std::numeric_limits<double>::quiet_NaN();
    series.maps.push_back({variable, record, *unit, seconds});
  }
}

}  // namespace

void require_known_origins(const WindSeries& series, const CfVariable& variable,
                           const std::string& unread_origin) {
  if (unread_origin == series.unread_origin) return;
  variable.fail(
      fmt::format("has times that cannot be compared with the other winds', as {} is not a date such as "
                  "2000-01-31 06:00 +1:00",
                  formats::quote(unread_origin.empty() ? series.unread_origin : unread_origin)));
}

bool is_wind(const formats::NetcdfReader& file, const CfVariable::Stored& stored, int axis,
             const ReadOptions& options) {
  if (const auto& chosen = axis == 0 ? options.v_name : options.u_name) return stored.name == *chosen;
  if (stored.shape.size() < 2) return false;
  const std::string standard_name = file.text(stored, "standard_name");
  const std::string direction = directions[axis];
  const std::string letter = axis == 0 ? "y" : "x";
  for (const std::string& known : {direction + "_wind", direction + "_sea_water_velocity", letter + "_wind",
                                   "sea_water_" + letter + "_velocity"}) {
    if (standard_name == known || stored.name == known) return true;
  }
  const std::string name = formats::to_lower(stored.name);
  constexpr std::array<std::string_view, 12> endings{"",   "wnd", "wind", "_wind", "a",   "as",
                                                     "10", "10m", "100",  "grd",   "vel", "o"};
  return name.starts_with(axis == 0 ? 'v' : 'u') &&
         std::ranges::find(endings, name.substr(1)) != endings.end();
}

WindSeries find_wind(std::span<const SharedNetcdf> files, int axis, const ReadOptions& options) {
  WindSeries series;
  std::string contents;
  for (const SharedNetcdf& file : files) {
    contents += fmt::format("; {} holds {}", file->name(),
                            file->names().empty() ? "no variables outside groups, which are not read"
                                                  : formats::quote_list(file->names()));
    if (const auto* stored = wind_in(*file, axis, options))
      add_maps(series, std::make_shared<CfVariable>(file, *stored, options.level));
  }
  if (series.maps.empty()) {
    const auto& chosen = axis == 0 ? options.v_name : options.u_name;
    throw InputError(fmt::format("there is no {} wind{}{}. Add its file with --wind, or name it with {}",
                                 directions[axis], chosen ? " " + formats::quote(*chosen) : "", contents,
                                 flags[axis]));
  }

  auto& maps = series.maps;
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
  return series;
}

}  // namespace triga::advect
