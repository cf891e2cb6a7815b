#include "apps/advect/readers/start.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "apps/advect/readers/tracer_form.hpp"

namespace triga::advect {
namespace {

struct Times {
  Coordinate coordinate;
  TimeUnit unit;
};

/// Nothing unless all its records have times in a known unit.
std::optional<Times> times_of(const CfVariable& variable) {
  const auto time = variable.time();
  if (!time || std::ranges::any_of(time->values, [](double it) { return std::isnan(it); }))
    return std::nullopt;
  const TimeUnit unit =
      time_unit(attribute_of(time->attributes, "units"), attribute_of(time->attributes, "calendar"));
  return unit.seconds > 0 ? std::optional(Times{*time, unit}) : std::nullopt;
}

/// Of its records, on the winds' clock. Empty if either has no dates.
std::vector<double> dates_of(const CfVariable& tracer, const WindSeries& winds, const ReadOptions& options) {
  const auto times = times_of(tracer);
  if (!times || std::isnan(winds.seconds(0)) || times->unit.has_origin != winds.clock.has_origin) return {};
  if (const std::string cause = mismatch_of(winds.clock, times->unit); !cause.empty()) {
    if (options.first_record || winds.is_steady) return {};
    tracer.fail(
        fmt::format("has times that cannot be compared with the winds', as {}; say with --record where the "
                    "winds start",
                    cause));
  }
  std::vector<double> dates = times->coordinate.values;
  for (double& date : dates) date = times->unit.origin - winds.clock.origin + date * times->unit.seconds;
  return dates;
}

/// Times in a file are rounded.
double time_tolerance(const ReadOptions& options) {
  return std::min(1.0, *options.step_seconds / 100);
}

Start at_record(const WindSeries& winds, std::int64_t record) {
  if (record < 0 || record >= winds.size())
    winds.first().fail(
        fmt::format("has {} records; give --record from 0 to {}", winds.size(), winds.size() - 1));
  return {record, winds.seconds(record)};
}

std::int64_t chosen_record(const CfVariable& tracer, CfVariables all, std::int64_t record) {
  // A map that does not change goes with any record of the others.
  if (tracer.records() == 1 && std::ranges::any_of(all, [](const auto& it) { return it->records() > 1; }))
    return 0;
  if (record < 0 || record >= tracer.records())
    tracer.fail(fmt::format("has {} records; give --tracer-record from 0 to {}", tracer.records(),
                            tracer.records() - 1));
  return record;
}

Start at_date(const WindSeries& winds, const CfVariable& tracer, const std::vector<double>& dates,
              const ReadOptions& options) {
  const double tolerance = time_tolerance(options);
  const double first = winds.seconds(0);
  const double last = winds.seconds(winds.size() - 1);
  const auto is_outside = [&](double date) { return date < first - tolerance || date > last + tolerance; };
  const double date = std::ranges::min(dates, {}, [&](double it) { return std::pair(is_outside(it), it); });
  if (is_outside(date)) {
    if (options.steady) return at_record(winds, 0);
    tracer.fail(fmt::format(
        "is of {}, and the winds run from {} to {}. Add the winds of its date with --wind, or give "
        "--record 0 to start with the first wind all the same",
        format_time(winds.clock, date), format_time(winds.clock, first), format_time(winds.clock, last)));
  }
  const auto distance = [&](const std::array<WindMap, 2>& record) {
    return std::abs(record[1].seconds - date);
  };
  const std::int64_t nearest = std::ranges::min_element(winds.records, {}, distance) - winds.records.begin();
  if (options.steady || distance(winds.records[nearest]) <= tolerance) return at_record(winds, nearest);
  return {winds.seconds(nearest) < date ? nearest : nearest - 1, date};
}

Start start_of_winds(const WindSeries& winds, CfVariables tracers, const ReadOptions& options) {
  if (options.first_record || winds.size() == 1 || options.as_first_released)
    return at_record(winds, options.first_record.value_or(0));
  for (const auto& tracer : tracers) {
    // A steady run goes on with its own wind, and not with that of the date at which it stopped.
    const auto kept = tracer->stored().numbers(steady_record_attribute);
    if (options.steady && !kept.empty() && kept[0] >= 0 && kept[0] < static_cast<double>(winds.size()))
      return at_record(winds, static_cast<std::int64_t>(kept[0]));
    std::vector<double> dates = dates_of(*tracer, winds, options);
    if (dates.empty()) continue;
    if (options.tracer_record) dates = {dates[chosen_record(*tracer, tracers, *options.tracer_record)]};
    return at_date(winds, *tracer, dates, options);
  }
  return at_record(winds, 0);
}

std::int64_t record_at(const Start& start, const CfVariable& tracer, const WindSeries& winds,
                       const ReadOptions& options) {
  if (tracer.records() == 1 || options.as_first_released) return 0;
  const std::vector<double> dates = dates_of(tracer, winds, options);
  if (dates.empty())
    return &tracer.file() == &winds.first().file() && tracer.records() == winds.size() ? start.record : 0;
  const auto same = std::ranges::find_if(
      dates, [&](double date) { return std::abs(date - start.seconds) <= time_tolerance(options); });
  if (same != dates.end()) return same - dates.begin();
  if (winds.is_steady || options.first_record == 0) return 0;
  tracer.fail(fmt::format("has no record of {}, when the run starts; give --tracer-record from 0 to {}",
                          format_time(winds.clock, start.seconds), tracer.records() - 1));
}

}  // namespace

Start choose_start(const WindSeries& winds, CfVariables tracers, const ReadOptions& options) {
  Start start = start_of_winds(winds, tracers, options);
  for (const auto& tracer : tracers) {
    start.tracer_records.push_back(options.tracer_record
                                       ? chosen_record(*tracer, tracers, *options.tracer_record)
                                       : record_at(start, *tracer, winds, options));
  }
  return start;
}

void set_clock(Problem& problem, const WindSeries& winds, CfVariables tracers, const Start& start) {
  const bool has_clock = !std::isnan(start.seconds);
  double unit = has_clock ? winds.clock.seconds : 1;
  problem.time.attributes = has_clock ? winds.time_attributes : formats::Attributes{{"units", "s"}};
  problem.start_time = has_clock ? start.seconds / unit : 0;
  for (std::size_t index = 0; index < tracers.size() && winds.is_steady; ++index) {
    const auto times = times_of(*tracers[index]);
    if (!times) continue;
    unit = times->unit.seconds;
    problem.time.attributes = times->coordinate.attributes;
    problem.start_time = times->coordinate.values[start.tracer_records[index]];
    break;
  }
  problem.time.attributes.emplace_back("axis", "T");
  problem.step_time = *problem.step_seconds / unit;
}

}  // namespace triga::advect
