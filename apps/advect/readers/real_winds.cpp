#include "apps/advect/readers/real_winds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "runtime/error.hpp"
#include "runtime/log.hpp"

namespace triga::advect {
namespace {

/// Rows of `map`, missing also where `mask` is, if that has a variable.
std::vector<double> masked_rows(const WindMap& map, const WindMap& mask, IndexRange rows) {
  std::vector<double> values = map.variable->rows(map.record, rows);
  if (mask.variable) {
    std::ranges::transform(values, mask.variable->rows(mask.record, rows), values.begin(),
                           [](double own, double other) { return std::isnan(other) ? other : own; });
  }
  return values;
}

/// A face has the mean wind of its two cells. Nothing blows through one beside a masked cell. `mask` is the
/// other component, if it has gaps.
Array courant_numbers(const Problem& problem, const WindMap& map, const WindMap& mask, int axis,
                      const std::shared_ptr<const Surface>& surface) {
  const Index3 shape = problem.shape;
  const bool wraps = problem.boundaries[axis] == Boundary::periodic;
  const double scale = map.unit * (*surface)[axis].direction() * *problem.step_seconds / *problem.unit_area;
  const auto read = [=, polar_rows = problem.polar_rows](const Box& slab, std::span<double> values) {
    const IndexRange rows{std::max<std::int64_t>(slab[0].begin - 1, 0), std::min(slab[0].end, shape[0])};
    const std::vector<double> near = masked_rows(map, mask, rows);
    std::array<std::vector<double>, 2> end_rows;
    if (wraps && axis == 0)
      end_rows = {masked_rows(map, mask, {0, 1}), masked_rows(map, mask, {shape[0] - 1, shape[0]})};
    const auto speed = [&](Index3 cell) {
      cell[axis] = wraps ? (cell[axis] + shape[axis]) % shape[axis]
                         : std::clamp<std::int64_t>(cell[axis], 0, shape[axis] - 1);
      if (!rows.contains(cell[0])) return end_rows[cell[0] == 0 ? 0 : 1][cell[1]];
      return near[(cell[0] - rows.begin) * shape[1] + cell[1]];
    };
    auto next = values.begin();
    for_each_cell(slab, [&](Index3 face) {
      Index3 before = face;
      --before[axis];
      const double mean = (speed(before) + speed(face)) / 2;
      const bool is_within_cap = axis == 1 && std::ranges::find(polar_rows, face[0]) != polar_rows.end();
      *next++ = std::isnan(mean) || is_within_cap ? 0 : mean * surface->face_length(axis, face) * scale;
    });
  };
  return {map.variable->name(), read};
}

std::int64_t count_missing(const WindMap& map, const Index3& shape) {
  std::int64_t missing = 0;
  for (const Box& slab : slabs_of(shape)) {
    if (slab[1].begin > 0) continue;
    missing += std::ranges::count_if(map.variable->rows(map.record, slab[0]),
                                     [](double it) { return std::isnan(it); });
  }
  return missing;
}

void require_same_times(const std::array<WindSeries, 2>& series) {
  const auto& [north, east] = series;
  if (!std::isnan(north.maps[0].seconds + east.maps[0].seconds))
    require_known_origins(east, *north.maps[0].variable, north.unread_origin);
  const auto differ = [&](const WindMap& v, const WindMap& u) {
    return std::abs(v.seconds + north.origin - u.seconds - east.origin) > 1;
  };
  if (north.maps.size() == east.maps.size() && std::ranges::equal(north.maps, east.maps, std::not_fn(differ)))
    return;
  north.maps[0].variable->fail(fmt::format("has {} records, whose times are not those of the {} of {}",
                                           north.maps.size(), east.maps.size(),
                                           east.maps[0].variable->name()));
}

}  // namespace

void add_winds(Problem& problem, const std::array<WindSeries, 2>& series,
               const std::shared_ptr<const Surface>& surface, const ReadOptions& options) {
  require_same_times(series);
  const WindSeries& east = series[1];
  const std::int64_t records = std::ssize(east.maps);
  if (options.first_record < 0 || options.first_record >= records)
    east.maps[0].variable->fail(
        fmt::format("has {} records; give --record from 0 to {}", records, records - 1));

  const double start = east.maps[options.first_record].seconds;
  const bool is_steady = options.steady || records == 1;
  bool has_warned_of_mask = !options.warns;
  for (std::int64_t record = options.first_record; record < records; ++record) {
    const WindMap& v = series[0].maps[record];
    const WindMap& u = east.maps[record];
    const auto [missing, gappy] = std::max(std::pair(count_missing(u, problem.shape), &u),
                                           std::pair(count_missing(v, problem.shape), &v),
                                           [](const auto& a, const auto& b) { return a.first < b.first; });
    if (missing == problem.cells()) {
      if (problem.winds.empty())
        gappy->variable->fail(fmt::format(
            "has only missing values in record {}; start at another with --record", gappy->record));
      if (options.warns)
        log::warning("{}: record {} is missing, so the wind is interpolated across it",
                     gappy->variable->name(), gappy->record);
      continue;
    }
    if (missing > 0 && !std::exchange(has_warned_of_mask, true)) {
      log::warning("{}: {} cells of record {} are missing; nothing blows into or out of such cells",
                   gappy->variable->name(), missing, gappy->record);
    }
    const double time = problem.winds.empty() ? 0 : (u.seconds - start) / *problem.step_seconds;
    const auto mask = [is_needed = missing > 0](const WindMap& map) { return is_needed ? map : WindMap{}; };
    problem.winds.push_back({time,
                             {courant_numbers(problem, v, mask(u), 0, surface),
                              courant_numbers(problem, u, mask(v), 1, surface)}});
    if (is_steady || time >= static_cast<double>(options.steps)) break;
  }
  if (!is_steady && options.steps > 0 && problem.winds.size() == 1)
    east.maps[0].variable->fail(
        fmt::format("has no wind after record {}; give --steady to keep that one", options.first_record));

  problem.time.attributes = std::isnan(start) ? formats::Attributes{{"units", "s"}} : east.time_attributes;
  problem.time.attributes.emplace_back("axis", "T");
  problem.start_time = std::isnan(start) ? 0 : start / east.time_unit;
  problem.step_time = *problem.step_seconds / (std::isnan(start) ? 1 : east.time_unit);
}

}  // namespace triga::advect
