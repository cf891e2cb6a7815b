#include "apps/advect/readers/wind_records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/support/log.hpp"

namespace triga::advect {
namespace {

struct Survey {
  std::vector<bool> is_missing;
  std::vector<bool> is_calm;

  [[nodiscard]] bool is_blank() const { return std::ranges::find(is_missing, false) == is_missing.end(); }
};

/// Such a value would pass for a wind, and only make the steps short.
void refuse_undeclared_fill(const WindMap& map, double value) {
  const double size = std::abs(value);
  if (size * map.unit < 900) return;
  const bool is_nines =
      std::ranges::any_of(std::array{999.0, 9999.0}, [&](double it) { return size >= it && size < it + 1; });
  if (!is_nines && size * map.unit < 30'000) return;
  map.variable->fail(
      fmt::format("has the value {:g} in record {}, which is no wind; if it marks missing values, "
                  "declare it as the variable's _FillValue",
                  value, map.record));
}

Survey survey(const std::array<WindMap, 2>& maps, const Surface& surface) {
  Survey found;
  for (const Box& slab : slabs_of(surface.shape())) {
    if (slab[1].begin > 0) continue;
    const std::vector<double> v = maps[0].variable->rows(maps[0].record, slab[0]);
    const std::vector<double> u = maps[1].variable->rows(maps[1].record, slab[0]);
    for (std::size_t cell = 0; cell < u.size(); ++cell) {
      const bool is_missing = std::isnan(u[cell]) || std::isnan(v[cell]);
      found.is_missing.push_back(is_missing);
      found.is_calm.push_back(is_missing || (u[cell] == 0 && v[cell] == 0));
      if (is_missing || !surface.is_on_earth()) continue;
      refuse_undeclared_fill(maps[1], u[cell]);
      refuse_undeclared_fill(maps[0], v[cell]);
    }
  }
  return found;
}

void keep_common(std::vector<bool>& kept, const std::vector<bool>& cells) {
  if (kept.empty()) kept = cells;
  for (std::size_t cell = 0; cell < cells.size(); ++cell) kept[cell] = kept[cell] && cells[cell];
}

/// The median of the few intervals that begin at `record` and go `way`; 0 if there is none.
double usual_interval(const WindSeries& winds, std::int64_t record, int way) {
  std::vector<double> intervals;
  for (; intervals.size() < 3 && record + way >= 0 && record + way < winds.size(); record += way)
    intervals.push_back(std::abs(winds.seconds(record + way) - winds.seconds(record)));
  std::ranges::sort(intervals);
  return intervals.empty() ? 0 : intervals[(intervals.size() - 1) / 2];
}

/// One missing record is interpolated across, and more are a gap. A forecast's intervals grow, so the longer
/// ones of either side count, and the first or last interval has more room.
void check_gap(const WindSeries& winds, std::int64_t from, std::int64_t to, const ReadOptions& options) {
  const double gap = winds.seconds(to) - winds.seconds(from);
  const auto [before, after] = std::pair(usual_interval(winds, from, -1), usual_interval(winds, to, 1));
  const bool has_blanks = to > from + 1;
  const double usual = std::max({before, after, has_blanks ? gap / static_cast<double>(to - from) : 0});
  const bool is_at_end = !has_blanks && std::min(before, after) == 0;
  const double longest = options.max_gap_seconds.value_or(usual == 0 ? gap : usual * (is_at_end ? 4 : 2.5));
  const WindMap& next = winds.records[to][1];
  const auto describe = [&] {
    return fmt::format("follows a gap of {:g} hours in the winds, from {} to {}", gap / 3600,
                       format_time(winds.clock, winds.seconds(from)), format_time(winds.clock, next.seconds));
  };
  if (gap > longest) {
    next.variable->fail(
        fmt::format("{}. Add the winds of that time with --wind, or give --max-gap {:.0f} to "
                    "interpolate across it",
                    describe(), std::ceil(gap)));
  }
  if (options.warns && !options.max_gap_seconds && !is_at_end && (has_blanks || gap > 1.75 * usual))
    log::warning("{} {}; a record is missing, so the wind is interpolated across it", next.variable->name(),
                 describe());
}

}  // namespace

WindRecords choose_records(const WindSeries& winds, const Surface& surface, const Start& start,
                           const ReadOptions& options) {
  WindRecords chosen;
  std::int64_t previous = -1;
  const WindMap* changed_mask = nullptr;
  for (std::int64_t record = start.record; record < winds.size(); ++record) {
    Survey found = survey(winds.records[record], surface);
    while (found.is_blank() && previous < 0 && record > 0 && !winds.is_steady && !options.first_record)
      found = survey(winds.records[--record], surface);
    const WindMap& u = winds.records[record][1];
    if (found.is_blank()) {
      if (previous >= 0) continue;
      u.variable->fail(
          fmt::format("or its other component has only missing values in record {}; start at another "
                      "with --record",
                      u.record));
    }
    if (previous >= 0 && !options.as_first_released) check_gap(winds, previous, record, options);
    previous = record;
    const double time = winds.is_steady ? 0 : (u.seconds - start.seconds) / *options.step_seconds;
    chosen.records.push_back(
        {winds.records[record], time, std::ranges::find(found.is_missing, true) != found.is_missing.end()});
    if (changed_mask == nullptr && chosen.records.size() > 1 && found.is_missing != chosen.is_missing)
      changed_mask = &u;
    keep_common(chosen.is_missing, found.is_missing);
    keep_common(chosen.is_calm, found.is_calm);
    if (winds.is_steady || time >= static_cast<double>(options.steps)) break;
  }
  if (changed_mask != nullptr && options.warns) {
    log::warning(
        "{}: other cells are missing in record {} than before; nothing blows through a cell while it is "
        "missing",
        changed_mask->variable->name(), changed_mask->record);
  }
  if (!winds.is_steady && options.steps > 0 && chosen.records.size() == 1)
    winds.first().fail(fmt::format("has no wind after record {}; give --steady to keep that one", previous));
  return chosen;
}

}  // namespace triga::advect
